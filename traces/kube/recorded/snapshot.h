/* What the readers do besides for a loader that `is_snapshot`. */
#ifndef TRACES_KUBE_RECORDED_SNAPSHOT_H
#define TRACES_KUBE_RECORDED_SNAPSHOT_H

#include "traces/kube/manifests/owners.h"

/* What the cluster says of a pod that is not bound. Each may be NULL. */
struct pod_note {
    const char *nominated_node;
    const char *verdict; /* The scheduler's message, if it found no node. */
};

/* False if an earlier file has the pod, which is then not to be read again. */
bool snapshot_note_pod(struct loader *loader, const struct value *pod);
struct pod_note snapshot_pod_note(const struct loader *loader, const char *space, const char *name);

/* Is any pod bound to a node? */
bool snapshot_has_bound_pods(const struct loader *loader);

/* A recorded pod as a manifest: without its node and its status. */
const struct value *snapshot_pod_as_new(struct arena *arena, const struct value *pod);

/* Is the object among the cluster's own, whose pods are there already or not at all? */
bool snapshot_leaves_out(struct loader *loader, const struct manifest *manifest);

#endif
