#include "traces/input/arena.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "policies/support/prefetch.h"

#define BLOCK_BYTES 65536
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define ALIGNMENT 8

struct owned {
    void *object;
    GDestroyNotify destroy;
};

struct arena {
    GPtrArray *blocks;
    GArray *owned; /* Of struct owned. */
    char *next;
    size_t left;
    size_t size;
};

struct arena *arena_create(void)
{
    struct arena *arena = g_new0(struct arena, 1);

    arena->blocks = g_ptr_array_new_with_free_func(g_free);
    arena->owned = g_array_new(false, false, sizeof(struct owned));
    return arena;
}

void arena_destroy(struct arena *arena)
{
    if (!arena)
        return;
    arena_empty(arena);
    g_array_unref(arena->owned);
    g_ptr_array_unref(arena->blocks);
    g_free(arena);
}

void arena_empty(struct arena *arena)
{
    while (arena->owned->len) {
        struct owned last = g_array_index(arena->owned, struct owned, arena->owned->len - 1);

        g_array_set_size(arena->owned, arena->owned->len - 1);
        last.destroy(last.object);
    }
    g_ptr_array_set_size(arena->blocks, 0);
    arena->left = 0;
    arena->size = 0;
}

size_t arena_size(const struct arena *arena)
{
    return arena->size;
}

/* A run reads a large arena all over, and in small pages a tenth of its time goes on finding them.
 * NULL if there is no memory. */
static void *allocate_huge_pages(size_t size)
{
    void *block = aligned_alloc(HUGE_PAGE_BYTES, size);

#ifdef MADV_HUGEPAGE
    if (block)
        madvise(block, size, MADV_HUGEPAGE);
#endif
    return block;
}

/* Aligned memory comes from the front of a block, and text from its back. */
static void make_room(struct arena *arena, size_t size)
{
    if (size < arena->left)
        return;
    arena->left = (size / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES;
    arena->next = arena->size >= HUGE_PAGE_BYTES / 2 ? allocate_huge_pages(arena->left) : NULL;
    if (!arena->next) {
        arena->left = MAX(size, BLOCK_BYTES);
        arena->next = g_malloc(arena->left);
    }
    arena->size += arena->left;
    g_ptr_array_add(arena->blocks, arena->next);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    make_room(arena, size);

    void *memory = memset(arena->next, 0, size);

    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_alloc_lines(struct arena *arena, size_t size)
{
    make_room(arena, size + CACHE_LINE);
    arena_alloc(arena, -(uintptr_t)arena->next % CACHE_LINE);
    return arena_alloc(arena, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    return size ? memcpy(arena_alloc(arena, size), data, size) : NULL;
}

void *arena_append(struct arena *arena, const void *array, size_t count, const void *item,
                   size_t size)
{
    char *longer = arena_alloc(arena, (count + 1) * size);

    if (count)
        memcpy(longer, array, count * size);
    memcpy(longer + count * size, item, size);
    return longer;
}

char *arena_text_of(struct arena *arena, const void *bytes, size_t length)
{
    make_room(arena, length + 1);
    arena->left -= length + 1;
    arena->next[arena->left + length] = '\0';
    return memcpy(arena->next + arena->left, bytes, length);
}

char *arena_text(struct arena *arena, const char *text)
{
    return text ? arena_text_of(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}

void *arena_own(struct arena *arena, void *object, GDestroyNotify destroy)
{
    g_array_append_vals(arena->owned, &(struct owned){object, destroy}, 1);
    return object;
}

GHashTable *arena_own_table(struct arena *arena, GHashTable *table)
{
    return arena_own(arena, table, (GDestroyNotify)g_hash_table_unref);
}

GHashTable *arena_table(struct arena *arena, GDestroyNotify free_key)
{
    return arena_own_table(arena, g_hash_table_new_full(g_str_hash, g_str_equal, free_key, NULL));
}

GPtrArray *arena_pointers(struct arena *arena)
{
    return arena_own(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GArray *arena_array(struct arena *arena, guint element_size)
{
    return arena_own(arena, g_array_new(false, true, element_size), (GDestroyNotify)g_array_unref);
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

GString *arena_string(struct arena *arena)
{
    return arena_own(arena, g_string_new(NULL), free_string);
}
