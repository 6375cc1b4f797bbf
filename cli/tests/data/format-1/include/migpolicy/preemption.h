/* kube-scheduler's choice of pods to evict for one of higher priority. Each call tries things out
 * on the cluster and leaves it as it was; evicting is up to the caller. */
#ifndef MIGPOLICY_PREEMPTION_H
#define MIGPOLICY_PREEMPTION_H

#include "migpolicy/scheduler.h"

/* A pod that a node holds. */
struct mig_tenant {
    const struct mig_pod *pod;
    struct mig_decision held;
    int64_t started_ms;
    int64_t start_order; /* Decides between equal times: the lower started first. */
    void *tag;           /* The caller's. */
};

struct mig_tenancy {
    struct mig_cluster *cluster;
    const struct mig_scheduler *scheduler;
    /* Point to a node's tenants and return how many. The library may reorder them, and is done
     * with them by its next call of this function. */
    size_t (*list)(void *data, uint32_t node, struct mig_tenant **tenants);
    void *data;
};

struct mig_eviction {
    uint32_t node;              /* MIG_NO_NODE if evicting would not help. */
    struct mig_tenant *victims; /* Within the latest list, the most important first. */
    size_t victim_count;
};

/* Does the scheduler's placement policy evict pods? */
bool mig_scheduler_preempts(struct mig_scheduler *scheduler);

/* For a pod that fits nowhere. In a large cluster only the first candidates from `first_node` on
 * are weighed, so draw that at random. Remaining ties go to the lowest node. */
struct mig_eviction mig_preemption_choose(const struct mig_tenancy *tenancy,
                                          const struct mig_pod *pod, uint32_t first_node);

/* Of `pods`, which all have one priority, the first for which evicting would make room on the
 * node; `count` if there is none. */
size_t mig_preemption_first_helped(const struct mig_tenancy *tenancy,
                                   const struct mig_pod *const *pods, size_t count, uint32_t node);

/* Like mig_scheduler_explain() under a kube policy, but minding the pods of lower priority. */
bool mig_preemption_explain(const struct mig_tenancy *tenancy, const struct mig_pod *pod,
                            char *text, size_t size);

#endif
