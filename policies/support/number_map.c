#include "policies/support/number_map.h"

#include "policies/support/bits.h"

struct number_entry {
    uint64_t key;
    int64_t value; /* 0 if the entry is free. */
};

static size_t find(const struct number_map *map, uint64_t key)
{
    size_t at = mix_bits(key) & (map->capacity - 1);

    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

bool number_map_reserve(struct number_map *map, struct pool *pool, size_t more)
{
    struct number_map grown = {.capacity = map->capacity ? map->capacity : 16, .count = map->count};

    while (grown.capacity < 2 * (map->count + more))
        grown.capacity *= 2;
    if (grown.capacity == map->capacity)
        return true;
    grown.entries = POOL_NEW(pool, struct number_entry, grown.capacity);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            grown.entries[find(&grown, map->entries[i].key)] = map->entries[i];
    *map = grown;
    return true;
}

int64_t number_map_get(const struct number_map *map, uint64_t key)
{
    return map->count ? map->entries[find(map, key)].value : 0;
}

/* The entries after a freed one may have been pushed past it, so each finds its place again. */
static void close_gap(struct number_map *map, size_t at)
{
    while (map->entries[at = (at + 1) & (map->capacity - 1)].value) {
        struct number_entry entry = map->entries[at];

        map->entries[at].value = 0;
        map->entries[find(map, entry.key)] = entry;
    }
}

int64_t number_map_add(struct number_map *map, uint64_t key, int64_t amount)
{
    size_t at = find(map, key);
    int64_t before = map->entries[at].value;

    map->entries[at] = (struct number_entry){key, before + amount};
    map->count += (size_t)(before + amount != 0) - (before != 0);
    if (before && before + amount == 0)
        close_gap(map, at);
    return before + amount;
}
