/* The labels and the affinity that controllers put on their pods, and that no template shows. */
#ifndef TRACES_KUBE_MANIFESTS_CONTROLLER_LABELS_H
#define TRACES_KUBE_MANIFESTS_CONTROLLER_LABELS_H

#include "traces/kube/manifests/pod_sets.h"
#include "traces/kube/objects/pod_labels.h"

/* Give `traits` the labels of the set's pods: those of the template, and the added ones. */
void controller_labels_add(struct loader *loader, const struct manifest *manifest,
                           const struct pod_set *set, struct arena *scratch,
                           struct pod_traits *traits);

/* The set's template, with the pod affinity by which a JobSet or LeaderWorkerSet gives each of its
 * groups a domain to itself, if it is annotated so. */
const struct value *controller_affinity_add(const struct pod_set *set, struct arena *scratch);

#endif
