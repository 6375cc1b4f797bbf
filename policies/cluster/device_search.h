/* Decides exactly whether some GPUs can supply several devices at once. Profiles compete for
 * slices, so neither counting nor a greedy choice is enough. */
#ifndef POLICIES_CLUSTER_DEVICE_SEARCH_H
#define POLICIES_CLUSTER_DEVICE_SEARCH_H

#include "policies/cluster/gpu.h"
#include "policies/support/pool.h"

struct device_problem {
    const struct node_type *type;
    const struct gpu *gpus;
    const struct gpu_summary *summaries; /* Of the node as it stands, even if `gpus` is a draft. */
    const struct part *parts;            /* By want. */
    uint32_t gpu_count;
    bool distinct;  /* At most one replica of each device. */
    bool busy_only; /* Leave idle GPUs out. */
    size_t want_count;
    struct need needs[MIG_MAX_WANTS];
    uint32_t missing[MIG_MAX_WANTS];
    uint8_t same_gpu[MIG_MAX_WANTS];
};

/* NULL if the want takes its devices whole. */
static inline const struct part *problem_part(const struct device_problem *problem, size_t want)
{
    return problem->needs[want].share ? &problem->parts[want] : NULL;
}

/* Does `gpu` pass the tests that only a part has? A want gets at most one part of a GPU. */
static inline bool problem_admits(const struct device_problem *problem, const struct gpu *gpu,
                                  size_t want)
{
    return !problem->needs[want].share ||
           (gpu_admits_part(gpu, problem->type, &problem->parts[want]) &&
            !(gpu->parts.served_wants >> want & 1));
}

/* Scratch space for nodes of up to `most_gpus`; NULL for no memory. */
struct device_search *device_search_create(struct pool *pool, uint32_t most_gpus);

/* How many devices one GPU could give one want, if there were no other want. */
uint32_t device_problem_supply(const struct device_problem *problem, uint32_t gpu, size_t want);

bool device_search_solve(struct device_search *search, const struct device_problem *problem);

#endif
