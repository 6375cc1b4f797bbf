/* A Kubernetes pod, or a controller's template of one, as a shape. */
#ifndef TRACES_KUBE_POD_SPEC_H
#define TRACES_KUBE_POD_SPEC_H

#include "traces/pods/shape_draft.h"

/* `pod` has a `spec`, and perhaps `metadata` and `status`. The draft points into `pod` and
 * `scratch`. */
bool pod_spec_read(struct loader *loader, const struct value *pod, const char *space,
                   struct arena *scratch, struct shape_draft *draft, GError **error);

/* The reference to the pod's controller, or NULL. */
const struct value *pod_controller(const struct value *pod);

/* Is this the kind of controller whose pods kube-scheduler spreads? */
bool kind_is_spread(const char *kind);

/* How the pods of such a controller are recreated. The kind of a bare pod's is empty. */
enum controller controller_of_kind(const char *kind);

/* A spec's activeDeadlineSeconds in milliseconds, or 0. */
bool kube_get_deadline(const struct value *spec, int64_t *out, GError **error);

#endif
