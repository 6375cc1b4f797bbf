/* What kubectl and the API server would object to in a manifest, besides its resources. */
#ifndef TRACES_KUBE_VALIDATION_H
#define TRACES_KUBE_VALIDATION_H

#include "traces/pods/shape_draft.h"

/* A key that is misspelt or indented wrongly is an error, since dropping it would change the pod.
 * One that is merely unknown, perhaps newer than migsim, gets a warning. `controller` is NULL
 * unless `pod` is the template of one of Kubernetes' own kinds. */
bool manifest_check_keys(struct loader *loader, const struct value *controller,
                         const struct value *pod, GError **error);

bool is_pod_field(const char *key); /* Of a pod's spec. */

/* Why the API server would refuse the object or its pods, or NULL. */
const char *manifest_objection(const struct value *object, const struct value *controller,
                               const struct value *pod, const struct mig_request_spec *request);

#endif
