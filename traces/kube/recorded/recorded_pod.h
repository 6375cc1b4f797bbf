/* Rules for a pod of any Kubernetes history, whether kubectl or Prometheus recorded it. Its node
 * may now offer less than its pods hold: a GPU has failed, the device plugin is down, or static
 * pods have overcommitted it. Such pods run all the same. */
#ifndef TRACES_KUBE_RECORDED_RECORDED_POD_H
#define TRACES_KUBE_RECORDED_RECORDED_POD_H

#include "traces/history/trace.h"

struct recorded_pod {
    const char *name;
    const char *node;      /* Where it was bound, or NULL. */
    uint32_t shape;        /* As the scheduler saw it, and so without the node. */
    bool was_deleted;      /* Its end is a deletion, and it is not known to have run. */
    bool may_not_have_run; /* It is not known to have been admitted by its node. */
    bool is_old;           /* If it was bound, it was so when the recording began. */
    size_t line;
    struct recorded_times times;
};

/* Add the pod to a history. The policy places it afresh, unless it is old and fits on its node, or
 * belongs to its node. If it was deleted before it was ever scheduled, it gives up after the wait
 * that it had. */
bool recorded_pod_add(struct trace *trace, struct recorded_pod pod, GError **error);

/* After past_nodes_restore(), a pod's own node may still refuse it. Keep it there if it has not
 * ended, or if no other node would take it. */
void recorded_pods_keep_misfits(struct loader *loader);

/* Add the pod to those that are on its node at one time, and raise the node's offer to what they
 * hold. If that cannot be done, the pod is refused, or `*stays` is false and the policy places it
 * afresh. The node must be in the cluster. */
bool recorded_pod_hold(struct trace *trace, struct recorded_pod pod, bool *stays, GError **error);

/* Once all files are read: refuse a pod whose claim has a device that its node no longer lists. */
bool recorded_pods_check_claims(struct loader *loader, const GArray *pods, GError **error);

#endif
