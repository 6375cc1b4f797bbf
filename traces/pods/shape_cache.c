#include "traces/pods/shape_cache.h"

#include <string.h>

#include "traces/input/arena.h"

#define MOST_REMEMBERED 65536
#define KEY_WORDS 32

struct entry {
    uint32_t shape;
    uint32_t word_count;
    uint64_t words[KEY_WORDS]; /* The cells, padded with zeros. A stored entry is cut short. */
};

struct shape_cache {
    uint32_t columns;
    shape_reader_f *read;
    void *data;
    GHashTable *entries;
    struct arena *arena;
};

static guint hash_entry(gconstpointer key)
{
    const struct entry *entry = key;
    uint64_t hash = 0;

    for (uint32_t i = 0; i < entry->word_count; i++)
        hash = (hash ^ hash >> 32 ^ entry->words[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return (guint)(hash >> 32);
}

static gboolean same_cells(gconstpointer a, gconstpointer b)
{
    const struct entry *first = a;
    const struct entry *second = b;

    return first->word_count == second->word_count &&
           memcmp(first->words, second->words, first->word_count * sizeof *first->words) == 0;
}

struct shape_cache *shape_cache_create(uint32_t columns, shape_reader_f *read, void *data)
{
    struct shape_cache *cache = g_new(struct shape_cache, 1);

    *cache = (struct shape_cache){columns, read, data, g_hash_table_new(hash_entry, same_cells),
                                  arena_create()};
    return cache;
}

void shape_cache_destroy(struct shape_cache *cache)
{
    g_hash_table_unref(cache->entries);
    arena_destroy(cache->arena);
    g_free(cache);
}

bool shape_cache_read(struct shape_cache *cache, struct table *table, uint32_t *shape,
                      GError **error)
{
    struct entry entry;
    size_t word = sizeof *entry.words;
    size_t size =
        table_join_cells(table, cache->columns, (char *)entry.words, sizeof entry.words - word);

    memset((char *)entry.words + size, 0, word);
    entry.word_count = (uint32_t)((size + word - 1) / word);

    const struct entry *known = size ? g_hash_table_lookup(cache->entries, &entry) : NULL;

    if (known) {
        *shape = known->shape;
        return true;
    }
    if (!cache->read(table, cache->data, shape, error))
        return false;
    entry.shape = *shape;
    if (size && g_hash_table_size(cache->entries) < MOST_REMEMBERED)
        g_hash_table_add(cache->entries,
                         arena_copy(cache->arena, &entry,
                                    offsetof(struct entry, words) + entry.word_count * word));
    return true;
}
