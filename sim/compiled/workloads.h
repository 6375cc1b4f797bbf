/* A workload is the pods that Kueue admits together: a gang, the pods of a Job, or one pod. */
#ifndef SIM_COMPILED_WORKLOADS_H
#define SIM_COMPILED_WORKLOADS_H

#include "sim/compiled/compiled.h"
#include "sim/kueue/kueue.h"

/* What Kueue sees of one pod. Equal ones are one pointer. */
struct pod_template {
    uint32_t number;
    uint32_t queue; /* NO_QUOTA_NODE if it is never admitted. */
    int32_t priority;
    struct pod_set each;
    const struct workload_kind *alone; /* A workload of one such pod, unless it has no queue. */
};

/* Equal ones are one pointer. */
struct workload_kind {
    struct workload_spec spec;
    const struct pod_template *const *templates; /* By pod set. */
};

/* The pods of a workload that may have more than one. */
struct pod_group {
    uint32_t number;
    GArray *members; /* Pods, in the order of arrival. */
};

struct workloads {
    const struct quotas *quotas;
    /* By the loader's shape. NULL if Kueue leaves such pods alone. */
    const struct pod_template **templates;
    const GArray **choices; /* By the same. See variants.h. */
    GPtrArray *groups;
    uint32_t *group_of_pod; /* Its place in `groups` plus one, or 0. NULL if there are none. */
    GHashTable *known_templates;
    GHashTable *known_kinds;
    GHashTable *known_requests;
};

/* Set `compiled->workloads`, if the scenario has a ClusterQueue or a pod that waits for one. The
 * shapes must have been weighed. */
void workloads_form(struct compiled *compiled, const struct loader *loader, const GArray *pods);

/* NULL if the pod is a workload by itself, or none. */
static inline const struct pod_group *workloads_group(const struct workloads *workloads,
                                                      uint32_t pod)
{
    return workloads->group_of_pod && workloads->group_of_pod[pod]
               ? workloads->groups->pdata[workloads->group_of_pod[pod] - 1]
               : NULL;
}

/* Of a workload with one pod for each of these templates, which are of one queue. It sorts them. */
const struct workload_kind *workloads_kind(struct compiled *compiled, GPtrArray *templates);

/* The pod set that has the pods of this template, or the count of sets if none has. */
static inline uint32_t workload_set_of(const struct workload_kind *kind,
                                       const struct pod_template *template)
{
    uint32_t set = 0;

    while (set < kind->spec.set_count && kind->templates[set] != template)
        set++;
    return set;
}

#endif
