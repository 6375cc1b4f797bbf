/* Pods that a cluster has had: a dump of `kubectl get pods`, or the events of a watch. */
#ifndef TRACES_KUBE_RECORDED_DUMP_H
#define TRACES_KUBE_RECORDED_DUMP_H

#include "traces/history/trace.h"

struct pod_dump *pod_dump_create(struct trace *trace, struct arena *arena);

/* Has the API server seen this pod, so that it carries times? */
bool pod_is_recorded(const struct value *pod);

/* Take in the pod's latest state. `deleted` says that this is its last. `owners` are what
 * owners_note_pod() gave. */
bool pod_dump_add(struct pod_dump *dump, const struct value *pod, const GPtrArray *owners,
                  bool deleted, struct arena *scratch, GError **error);

/* Add the pods to the trace: all with their times, or with `as_state` those that remain. */
bool pod_dump_finish(struct pod_dump *dump, GError **error);

#endif
