/* The quotas of a scenario: Kueue's objects with their defaults filled in, and ResourceQuotas. The
 * short form of `quotas` comes to the same. Objects refer to each other by index. */
#ifndef TRACES_MODEL_QUOTA_H
#define TRACES_MODEL_QUOTA_H

#include "traces/input/message.h"
#include "traces/model/shape.h"

#define NO_LIMIT INT64_MAX
#define NO_QUOTA_NODE UINT32_MAX
#define MAX_FLAVORS_IN_GROUP 64 /* Kueue's own limits. */
#define MAX_RESOURCE_GROUPS 16

/* The one resource of the short form, of which a GPU has MIG_GPU_UNITS. */
#define GPU_WEIGHT_RESOURCE "gpus"

struct flavor {
    const char *name;
    const struct mig_label *labels;
    size_t label_count;
    const struct mig_taint *taints;
    size_t taint_count;
    const struct mig_toleration *tolerations;
    size_t toleration_count;
};

/* In whole units of the resource, but CPU in thousandths. */
struct pair_quota {
    int64_t nominal;
    int64_t borrowing_limit; /* These two may be NO_LIMIT. */
    int64_t lending_limit;
};

struct resource_group {
    const uint32_t *resources;
    uint32_t resource_count;
    const uint32_t *flavors; /* In the order in which they are tried. */
    uint32_t flavor_count;
    const struct pair_quota
        *quotas; /* At [place of flavor * resource_count + place of resource]. */
};

enum preemption_policy {
    PREEMPT_NEVER,
    PREEMPT_LOWER_PRIORITY,
    PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY,
    PREEMPT_ANY,
};

/* A ClusterQueue or a cohort. */
struct quota_node {
    const char *name;
    struct location at;
    bool is_cohort;
    uint32_t parent; /* A cohort, or NO_QUOTA_NODE. There are no circles. */
    double weight;
    const struct resource_group *groups;
    uint32_t group_count;

    /* The rest is only of a ClusterQueue. */
    bool is_strict;               /* StrictFIFO. */
    bool tries_next_if_borrowing; /* whenCanBorrow is TryNextFlavor. */
    bool tries_next_if_preempting;
    bool prefers_preemption; /* PreemptionOverBorrowing. */
    enum preemption_policy within_queue;
    enum preemption_policy reclaim;
    bool preempts_to_borrow;         /* borrowWithinCohort is LowerPriority, */
    int32_t most_priority_to_borrow; /* and this is its threshold, or INT32_MAX. */
    const char *inactive;            /* Why it admits nothing: "its stopPolicy is Hold". Or NULL. */
};

enum fair_strategy {
    AT_MOST_FINAL_SHARE = 1 << 0, /* If both are set, this one comes first. */
    BELOW_INITIAL_SHARE = 1 << 1,
};

struct wait_for_pods_ready {
    int64_t timeout_ms;          /* 0 if it is off. */
    int64_t recovery_timeout_ms; /* For a workload that has been ready. 0 if there is none. */
    bool blocks_admission;
    bool requeues_by_creation; /* And not by the time of eviction. */
    int64_t most_retries;      /* Or NO_LIMIT. */
    int64_t backoff_base_ms;
    int64_t backoff_max_ms;
};

/* One line of a ResourceQuota's `hard`. */
struct namespace_limit {
    const char *space;
    const char *object;   /* The ResourceQuota's name. */
    const char *resource; /* As written: "requests.nvidia.com/gpu". */
    int64_t hard;         /* In the units of struct pair_quota. */
};

/* So much of a resource, or of a struct namespace_limit. */
struct quota_amount {
    uint32_t index;
    int64_t amount;
};

/* Kueue counts `amount` of `output` for each unit of `input`. */
struct transformation {
    const char *input;
    const char *output;
    double amount;
};

#define ANY_INTEGRATION "*" /* It has a Workload, so its integration is on. */

/* What only quotas look at in a Kubernetes pod. The texts are interned. */
struct quota_marks {
    const char *integration; /* The part of Kueue that could manage it: "batch/job". Or empty. */
    const char *pod_class;   /* Its PriorityClass, or empty. */
    int64_t cpu_limit_milli;
    int64_t memory_limit_bytes;
    bool has_deadline;
};

/* What a dump that is read as a state shows of a pod's workload. */
struct recorded_workload {
    bool is_admitted;
    bool lacks_pods;     /* They are made from its template. */
    bool is_of_no_queue; /* Only a ResourceQuota can be why it lacks them. */
    int64_t age_ms;      /* These two count back from the latest time in the dump. */
    int64_t admitted_age_ms;
    const char *cluster_queue;  /* That admitted it, if that is known. */
    const char *const *flavors; /* That it got, ending with NULL; or NULL if they are not known. */
    const char *hold;           /* Why it does not even compete for quota, or NULL. */
    const char *verdict;        /* Kueue's own words on why it waits, or NULL. */
};

/* What the quotas make of a shape. */
struct shape_quota {
    bool is_managed;    /* Kueue admits it. The members up to `charges` need that. */
    uint32_t queue;     /* Its ClusterQueue, or NO_QUOTA_NODE. */
    const char *barred; /* Why it is never admitted: "there is no LocalQueue a/b". Or NULL. */
    int32_t priority;   /* Of its workload. */
    /* Of one pod, by rising index and never 0, after the Configuration's exclusions and
     * transformations. For GPU_WEIGHT_RESOURCE the amount is left to the run, and is 1. */
    const struct quota_amount *requests;
    uint32_t request_count;
    /* If a dump shows its workload admitted: its flavor in each resource group of its queue. */
    const uint32_t *admitted_flavors;
    int64_t age_ms; /* Its workload was created, and admitted, so long before the pod arrives. */
    int64_t admitted_age_ms;

    const struct quota_amount *charges; /* Of one pod, against the limits of its namespace. */
    uint32_t charge_count;
};

struct quotas {
    bool is_short_form;
    GPtrArray *resources;     /* Of names: all that a node covers or a managed pod asks for. */
    GArray *flavors;          /* Of struct flavor. */
    GArray *nodes;            /* Of struct quota_node. */
    unsigned fair_strategies; /* 0 without fair sharing. */
    struct wait_for_pods_ready pods_ready;
    GArray *transformations; /* Of struct transformation. */
    GArray *limits;          /* Of struct namespace_limit. */
    GArray *shapes;          /* Of struct shape_quota, numbered like the shapes. */
};

static inline const struct quota_node *quota_node_at(const struct quotas *quotas, uint32_t index)
{
    return &g_array_index(quotas->nodes, struct quota_node, index);
}

/* The resource group that covers a resource, or the count of the node's groups. */
static inline uint32_t quota_group_of(const struct quota_node *node, uint32_t resource)
{
    for (uint32_t group = 0; group < node->group_count; group++)
        for (uint32_t i = 0; i < node->groups[group].resource_count; i++)
            if (node->groups[group].resources[i] == resource)
                return group;
    return node->group_count;
}

static inline bool quota_node_covers(const struct quota_node *node, uint32_t resource)
{
    return quota_group_of(node, resource) < node->group_count;
}

static inline const struct flavor *flavor_at(const struct quotas *quotas, uint32_t index)
{
    return &g_array_index(quotas->flavors, struct flavor, index);
}

static inline const struct shape_quota *quota_of_shape(const struct quotas *quotas, uint32_t shape)
{
    return &g_array_index(quotas->shapes, struct shape_quota, shape);
}

#endif
