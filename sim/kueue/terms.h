/* What Kueue's scheduler is given, and what it gives back. */
#ifndef SIM_KUEUE_TERMS_H
#define SIM_KUEUE_TERMS_H

#include "traces/model/quota.h"

#define NO_FLAVOR UINT32_MAX

struct pod_set {
    const struct quota_amount *requests; /* Of all its pods together, by rising index. */
    uint32_t request_count;
    const bool
        *barred_flavors; /* By flavor: its taints or labels rule the pods out. May be NULL. */
};

/* What a workload asks for. Workloads that point to one of these have the same shape. */
struct workload_spec {
    uint32_t number; /* From 0, without gaps. */
    uint32_t queue;
    int32_t priority;
    const struct pod_set *sets;
    uint32_t set_count;
};

struct workload_identity {
    const struct workload_spec *spec;
    int64_t created_ms; /* Among equals, the one that was created first is the older. */
    const char *name;   /* These two stand for its UID where victims tie. */
    uint32_t serial;
    void *tag;
};

struct kueue_workload;

struct kueue_decision {
    void *tag;       /* Of the workload that is admitted or evicted. */
    void *preemptor; /* The tag of the one that it is evicted for; NULL for an admission. */
};

/* ClusterQueues that would have preempted each other's workloads, or their own, for ever. */
struct preemption_loop {
    const uint32_t *queues;
    uint32_t queue_count;
    int64_t first_ms;
    uint64_t times;
};

#endif
