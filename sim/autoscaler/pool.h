/* The autoscaled groups and their nodes. Every node that a group can have is in the cluster from
 * the start, and is absent while the group does not have it. */
#ifndef SIM_AUTOSCALER_POOL_H
#define SIM_AUTOSCALER_POOL_H

#include "sim/engine/seams.h"
#include "traces/model/node.h"

#define SCAN_MS INT64_C(10000) /* The loop runs at each multiple of this. */
#define LOWEST_PRIORITY (-10)  /* A pod below it gets no node, and keeps none. */

struct scaled_group {
    const struct autoscaling *rules;
    const struct mig_node_spec *pattern;
    uint32_t first;
    uint32_t end;
    uint32_t size; /* With the nodes that are on their way. */
};

struct pool {
    struct engine *engine;
    struct scaled_group *groups;
    uint32_t group_count;
    struct scaled_group **group_of; /* By node; NULL for a node of fixed groups. */
    bool *is_removable;             /* By node, for the policy. */
    GArray *coming;                 /* The nodes that are on their way. */
    int64_t last_scale_up_ms;       /* Negative before the first. */
};

#define FOR_EACH_GROUP(group, pool)                                                                \
    for (struct scaled_group *group = (pool)->groups;                                              \
         (group) < (pool)->groups + (pool)->group_count; (group)++)

/* Such a pod neither fills its node nor needs another place when the node goes. */
static inline bool goes_with_node(const struct compiled_shape *shape)
{
    return shape->pod.priority < LOWEST_PRIORITY ||
           shape->traits->life.controller == CONTROLLER_DAEMON_SET;
}

/* NULL if no group is autoscaled. It takes the nodes beyond each group's start away. */
struct pool *pool_create(struct engine *engine);

/* The group's first node from `from` on that is neither there nor on its way, or MIG_NO_NODE. */
uint32_t pool_next_vacancy(const struct pool *pool, const struct scaled_group *group,
                           uint32_t from);

/* Put an absent node in service for a trial, or take it out again. No observer is told. */
void pool_pretend(const struct pool *pool, uint32_t node, bool is_there);

/* Ask for a vacant node. It joins when its group's start-up is over. */
void pool_request(struct pool *pool, uint32_t node);

/* Evict the node's pods, and give it back. */
void pool_remove(struct pool *pool, uint32_t node);

/* For a trial: put the pod on the first node from `from` on that the policy could use and that is
 * not in the bit set `barred`, which may be NULL. The devices last until the next call. */
bool pool_try_pod(const struct pool *pool, const struct mig_pod *pod, uint32_t from,
                  const uint64_t *barred, struct mig_decision *out);

#endif
