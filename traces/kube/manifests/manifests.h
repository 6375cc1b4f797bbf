/* Pods and their controllers as people write them, with no times. */
#ifndef TRACES_KUBE_MANIFESTS_MANIFESTS_H
#define TRACES_KUBE_MANIFESTS_MANIFESTS_H

#include "traces/kube/manifests/owners.h"

/* Append to the manifest's file the pods that it would make. Its kind must be in the table. */
bool manifest_make_pods(struct loader *loader, const struct manifest *manifest,
                        struct arena *scratch, GError **error);

#endif
