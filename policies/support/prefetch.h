/* On a large cluster, reaching a node's memory takes longer than the work on it. */
#ifndef POLICIES_SUPPORT_PREFETCH_H
#define POLICIES_SUPPORT_PREFETCH_H

#include "policies/cluster_state.h"

/* Ask for all that a release from this GPU, counted across the cluster, will touch. */
__attribute__((always_inline)) static inline void
cluster_prefetch(const struct mig_cluster *cluster, uint32_t node, uint32_t gpu)
{
    __builtin_prefetch(&cluster->nodes[node]);
    __builtin_prefetch(&cluster->nodes[node].service);
    __builtin_prefetch(&cluster->specs[node].cpu_milli);
    __builtin_prefetch(&cluster->specs[node].pod_limit);
    __builtin_prefetch(&cluster->gpus[gpu]);
    __builtin_prefetch(&cluster->gpus[gpu].profile_at);
    __builtin_prefetch(&cluster->gpus[gpu].used_at[MIG_MAX_SLICES / 2]);
    __builtin_prefetch(&cluster->briefs[gpu]);
    __builtin_prefetch(&cluster->dynamic_states[gpu]);
    __builtin_prefetch(&cluster->node_of_gpu[gpu]);
}

#endif
