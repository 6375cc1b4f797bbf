/* A hash table from numbers to numbers, which holds only those that are not 0. */
#ifndef POLICIES_SUPPORT_NUMBER_MAP_H
#define POLICIES_SUPPORT_NUMBER_MAP_H

#include <stdint.h>

#include "policies/support/pool.h"

/* Start it zeroed. */
struct number_map {
    struct number_entry *entries;
    size_t capacity;
    size_t count;
};

/* Make room for so many more keys. It never shrinks. False if there is no memory. */
bool number_map_reserve(struct number_map *map, struct pool *pool, size_t more);

int64_t number_map_get(const struct number_map *map, uint64_t key);

/* Returns the new value. A new key needs room that was reserved. */
int64_t number_map_add(struct number_map *map, uint64_t key, int64_t amount);

#endif
