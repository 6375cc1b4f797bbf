/* Memory that is freed all at once, with the cluster or the scheduler that owns it. */
#ifndef POLICIES_SUPPORT_POOL_H
#define POLICIES_SUPPORT_POOL_H

#include <stdbool.h>
#include <stddef.h>

/* Start it zeroed. */
struct pool {
    struct pool_block *newest;
    bool failed; /* Memory has run out. It stays set, so one check serves several allocations. */
};

/* Zeroed memory, even for a count of 0. NULL if there is none. */
void *pool_calloc(struct pool *pool, size_t count, size_t size);

/* The same, beginning with a copy of `old`. That stays in the pool, so grow by doubling. */
void *pool_grow(struct pool *pool, const void *old, size_t old_count, size_t count, size_t size);

void pool_free(struct pool *pool);

#define POOL_NEW(pool, type, count) ((type *)pool_calloc(pool, count, sizeof(type)))

#endif
