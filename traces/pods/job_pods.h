/* The pods of a batch job that a history recorded. A job on several nodes is a gang with a pod for
 * each, called NAME-0, NAME-1 and so on, of which no two share a node. */
#ifndef TRACES_PODS_JOB_PODS_H
#define TRACES_PODS_JOB_PODS_H

#include "traces/pods/shape_draft.h"
#include "traces/pods/trace.h"

struct recorded_job {
    const char *name;
    int64_t nodes; /* From 1 to MAX_NODES. */
    struct recorded_times times;
    const char *gang; /* If NULL, a job on several nodes gets a name that no other job has. */
};

/* Add the pod for node number `index`, which asks for `draft`. Use one `job` for all its nodes. */
bool job_pods_add_one(struct trace *trace, struct recorded_job *job, int64_t index,
                      struct shape_draft *draft, GError **error);

/* Add all the pods of a job that asks for `totals` over its nodes. Cores, memory and devices are
 * spread evenly, and the first nodes take what is left over. A share of a GPU is each pod's own. */
bool job_pods_add(struct trace *trace, struct recorded_job job, const struct shape_draft *totals,
                  GError **error);

#endif
