/* The GPUs that have anything left, grouped by all that a policy looks at. A search then compares a
 * few dozen groups instead of every GPU. The index is brought up to date when it is used. */
#ifndef POLICIES_INDEX_GPU_INDEX_H
#define POLICIES_INDEX_GPU_INDEX_H

#include "policies/context/context.h"

/* What the members of a group share. */
struct gpu_group_key {
    int64_t held_units;
    uint32_t type;
    uint32_t available;
    uint32_t share_room;
    uint16_t state;
    uint32_t spare;
};

struct gpu_group {
    struct gpu_group_key key;
    uint32_t size;
    struct gpu_group *next_in_bucket;
    uint64_t members[]; /* See gpu_set.h. */
};

/* From the fullest down, and then from the one that has had members longest. */
struct gpu_groups {
    const struct gpu_group *const *each;
    uint32_t count;
};

/* The cost of taking the needed device from such a GPU. */
typedef int64_t gpu_cost_f(const void *data, const struct gpu_group_key *gpu, struct need need);

struct gpu_index *gpu_index_create(struct mig_context *context);

/* Each search begins with this. When it is done decides the order of equally full groups. */
struct gpu_groups gpu_index_catch_up(struct gpu_index *index);

/* The GPU has changed, so the next search will read its entry. */
void gpu_index_prefetch(const struct gpu_index *index, uint32_t gpu);

/* For a pod that wants a single device, which the group can supply: its lowest `most` GPUs on nodes
 * that fit. Returns how many. */
size_t gpu_index_list(const struct gpu_index *index, const struct gpu_group *group,
                      const struct mig_context *context, const struct mig_pod *pod, uint32_t *gpus,
                      size_t most);

/* Among the nodes that fit the pod, the one with the cheapest GPU for its first device; ties go to
 * the lowest GPU. MIG_NO_NODE if there is none. The pod must want a device. */
uint32_t gpu_index_cheapest(struct gpu_index *index, struct mig_context *context,
                            const struct mig_pod *pod, gpu_cost_f *cost, const void *data);

#endif
