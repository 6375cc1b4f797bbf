#include "policies/support/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "policies/support/prefetch.h"

#define LARGE_BYTES 1024

struct pool_block {
    struct pool_block *older;
    max_align_t data[];
};

/* A large array starts at a cache line, so that its members span as few as they can. */
void *pool_calloc(struct pool *pool, size_t count, size_t size)
{
    size_t slack = count * size >= LARGE_BYTES ? CACHE_LINE : 0;
    struct pool_block *block =
        count < SIZE_MAX / 2 / size ? calloc(1, sizeof *block + slack + count * size) : NULL;

    pool->failed |= !block;
    if (!block)
        return NULL;
    block->older = pool->newest;
    pool->newest = block;
    return (char *)block->data + (slack ? -(uintptr_t)block->data % CACHE_LINE : 0);
}

void *pool_grow(struct pool *pool, const void *old, size_t old_count, size_t count, size_t size)
{
    void *grown = pool_calloc(pool, count, size);

    return grown && old_count ? memcpy(grown, old, old_count * size) : grown;
}

void pool_free(struct pool *pool)
{
    while (pool->newest) {
        struct pool_block *block = pool->newest;

        pool->newest = block->older;
        free(block);
    }
}
