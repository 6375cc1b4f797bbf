/* Upper bounds on the free CPU and memory of each 8 nodes, and of each 64. When those run out
 * before the GPUs do, a search passes over full nodes by the dozen. A change raises the bounds,
 * and a search lowers those that it finds too high. */
#ifndef POLICIES_CLUSTER_HEADROOM_H
#define POLICIES_CLUSTER_HEADROOM_H

#include "migpolicy/cluster.h"

#define HEADROOM_BLOCK 8

struct free_amounts {
    int64_t cpu_milli;
    int64_t memory_bytes;
};

/* Of 64 nodes. */
struct headroom {
    struct free_amounts all;
    struct free_amounts blocks[64 / HEADROOM_BLOCK];
};

static inline struct free_amounts free_amounts_of(const struct mig_node_status *node)
{
    return (struct free_amounts){node->cpu_free_milli, node->memory_free_bytes};
}

static inline void free_amounts_raise(struct free_amounts *bound, struct free_amounts to)
{
    bound->cpu_milli = to.cpu_milli > bound->cpu_milli ? to.cpu_milli : bound->cpu_milli;
    bound->memory_bytes =
        to.memory_bytes > bound->memory_bytes ? to.memory_bytes : bound->memory_bytes;
}

static inline void headroom_raise(struct headroom *words, uint32_t node,
                                  const struct mig_node_status *status)
{
    struct free_amounts free = free_amounts_of(status);

    free_amounts_raise(&words[node / 64].all, free);
    free_amounts_raise(&words[node / 64].blocks[node % 64 / HEADROOM_BLOCK], free);
}

static inline bool free_amounts_suffice(struct free_amounts free, const struct mig_pod *pod)
{
    return pod->cpu_milli <= free.cpu_milli && pod->memory_bytes <= free.memory_bytes;
}

#endif
