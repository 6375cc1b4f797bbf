/* What the API server's admission plugins change in a new pod. */
#ifndef TRACES_KUBE_PODS_ADMISSION_H
#define TRACES_KUBE_PODS_ADMISSION_H

#include "traces/loader/loader.h"

/* Replace `*pod` by a copy with the defaults of its namespace's LimitRanges, and with what its
 * RuntimeClass adds. `*rejection` is set if the pod is outside a range. */
bool admission_apply(struct loader *loader, const char *space, struct arena *scratch,
                     const struct value **pod, const char **rejection, GError **error);

/* Note whether a recorded pod shows the work of ExtendedResourceToleration. */
void admission_observe(struct loader *loader, const struct value *pod);

/* If the cluster has that plugin, let all pods tolerate the taints named for their resources. */
bool admission_add_tolerations(struct loader *loader, GError **error);

#endif
