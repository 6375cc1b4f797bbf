/* A PodDisruptionBudget, with the arithmetic of the disruption controller and the Eviction API. */
#ifndef TRACES_MODEL_BUDGET_H
#define TRACES_MODEL_BUDGET_H

#include "traces/model/shape.h"

struct disruption_budget {
    const char *space;
    const char *name;
    bool is_maximum; /* `amount` is its maxUnavailable, and not its minAvailable. */
    bool is_percent; /* Of the pods that it covers, rounded up. */
    int32_t amount;
    bool lets_unready_go;    /* Its unhealthyPodEvictionPolicy is AlwaysAllow. */
    int64_t absent_replicas; /* What controllers in a dump want beyond the pods that they have. */
    /* What its `status` says, or -1. */
    int64_t stated_allowed;
    int64_t stated_healthy;
    int64_t stated_desired;
};

/* The pods that one budget covers. */
struct covered_pods {
    int64_t healthy;
    int64_t replicas;      /* Of a Deployment, ReplicaSet or StatefulSet, running or not. */
    int64_t without_scale; /* Of a Job or a DaemonSet, which has no number of replicas. */
};

/* So many more pods of the shape exist, and so many more run. Either may be negative. */
void covered_pods_add(struct covered_pods *pods, const struct shape *shape, int existing,
                      int running);

struct allowance {
    int32_t evictions;
    bool unready_are_free; /* A running pod that is not Ready may go without using one. */
};

struct allowance budget_allowance(const struct disruption_budget *budget, struct covered_pods pods);

/* The same for the moment of a dump, in which the budget's own status has the last word. */
struct allowance budget_stated_allowance(const struct disruption_budget *budget,
                                         struct covered_pods pods);

/* How many of the shape's budgets the Eviction API asks about such a pod. It asks none about one
 * that has not started. `unready_are_free` is by budget. */
uint32_t budgets_asked(const struct shape *shape, bool is_running, const bool *unready_are_free);

#endif
