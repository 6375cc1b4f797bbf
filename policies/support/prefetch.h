/* On a large cluster, waiting for a node's memory takes longer than the work on it. */
#ifndef POLICIES_SUPPORT_PREFETCH_H
#define POLICIES_SUPPORT_PREFETCH_H

#include "migpolicy/cluster.h"

#define CACHE_LINE ((size_t)64)

static inline void prefetch_bytes(const void *first, size_t size)
{
    for (size_t offset = 0; offset < size + CACHE_LINE - 1; offset += CACHE_LINE)
        __builtin_prefetch((const char *)first + offset);
}

/* The same for an object that starts a cache line. */
static inline void prefetch_lines(const void *first, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const char *)first + offset);
}

/* Start loading all that a release from this GPU, counted across the cluster, will touch. */
void cluster_prefetch(const struct mig_cluster *cluster, uint32_t node, uint32_t gpu);

#endif
