/* Chooses the pods to evict for one of higher priority, by kube-scheduler's rules and under any
 * policy. Each call leaves the cluster as it was; evicting is up to the caller. */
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

/* PodDisruptionBudgets, numbered from 0. They steer the choice of victims, but never forbid one. */
struct mig_budgets {
    /* How many more disruptions each allows. The library counts in it, and leaves it as it was. */
    int32_t *allowed;
    /* Point to the numbers of the budgets that cover a tenant, each once, and return how many. */
    size_t (*covering)(void *data, const struct mig_tenant *tenant, const uint32_t **budgets);
    void *data;
};

/* Is the placement policy a copy of kube-scheduler, which preempts by itself? The functions below
 * work whatever the answer. */
bool mig_scheduler_preempts(struct mig_scheduler *scheduler);

/* For a pod that fits nowhere; nobody is evicted for one that fits but was declined. In a large
 * cluster only the first candidates from `first_node` on are compared, so draw that at random.
 * Remaining ties go to the lowest node. */
struct mig_eviction mig_preemption_choose(const struct mig_tenancy *tenancy,
                                          const struct mig_pod *pod, uint32_t first_node);

/* The same, but violating as few budgets as kube-scheduler would. `budgets` may be NULL. */
struct mig_eviction mig_preemption_choose_within(const struct mig_tenancy *tenancy,
                                                 const struct mig_budgets *budgets,
                                                 const struct mig_pod *pod, uint32_t first_node);

/* Of `pods`, which all have one priority, the first for which evicting would make room on the
 * node; `count` if there is none. */
size_t mig_preemption_first_helped(const struct mig_tenancy *tenancy,
                                   const struct mig_pod *const *pods, size_t count, uint32_t node);

/* Remembers what evicting would free on each node, for a caller that preempts often. Do not ask it
 * during a trial, or while the scheduler avoids a node. */
struct mig_tenant_index;

/* NULL if there is no memory. `budgets` may be NULL, or else must outlive the index. */
struct mig_tenant_index *mig_tenant_index_create(const struct mig_tenancy *tenancy,
                                                 const struct mig_budgets *budgets);
void mig_tenant_index_destroy(struct mig_tenant_index *index); /* Accepts NULL. */

/* Call this whenever a node changes, or anything that the tenancy lists for it. */
void mig_tenant_index_forget(struct mig_tenant_index *index, uint32_t node);

/* Gives the same answer as mig_preemption_choose_within(). */
struct mig_eviction mig_tenant_index_choose(struct mig_tenant_index *index,
                                            const struct mig_pod *pod, uint32_t first_node);

/* A quick test. If it is false, evicting on the node would help neither this pod nor one with the
 * same request, whatever its peers, that has no higher priority and needs no less CPU and memory.
 */
bool mig_tenant_index_may_help(struct mig_tenant_index *index, const struct mig_pod *pod,
                               uint32_t node);

/* Like mig_scheduler_explain(). A kube policy's text also says what evicting would achieve. */
bool mig_preemption_explain(const struct mig_tenancy *tenancy, const struct mig_pod *pod,
                            char *text, size_t size);

#endif
