/* How the pods of a manifest come to Kueue: their queue, and which of them make one workload. */
#ifndef TRACES_KUBE_MANIFESTS_QUEUEING_H
#define TRACES_KUBE_MANIFESTS_QUEUEING_H

#include "traces/kube/manifests/pod_sets.h"

/* Give the shape of a set's pods what quotas look at. `pod` is its template as it is admitted. */
void queueing_mark(struct loader *loader, const struct manifest *manifest,
                   const struct pod_set *set, const struct value *pod, struct arena *scratch,
                   struct shape *shape);

/* Where each replica is a workload, name those of the set's pods, which begin at `first`. */
void queueing_split_replicas(struct loader *loader, const struct pod_set *set, GArray *pods,
                             guint first);

#endif
