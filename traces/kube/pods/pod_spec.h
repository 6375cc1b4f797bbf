/* A Kubernetes pod, or a controller's template of one, as a shape. */
#ifndef TRACES_KUBE_PODS_POD_SPEC_H
#define TRACES_KUBE_PODS_POD_SPEC_H

#include "traces/requests/shape_draft.h"

/* `pod` has a `spec`, and perhaps `metadata` and `status`. The draft points into `pod` and
 * `scratch`. */
bool pod_spec_read(struct loader *loader, const struct value *pod, const char *space,
                   struct arena *scratch, struct shape_draft *draft, GError **error);

/* The reference to the pod's controller, or NULL. */
const struct value *pod_controller(const struct value *pod);

bool pod_is_gated_by_kueue(const struct value *pod); /* Such a gate is not the shape's `gate`. */

#endif
