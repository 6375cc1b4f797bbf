/* Finds what kubectl and the API server would object to in a manifest, and requests for devices in
 * places where migsim finds no pods. */
#ifndef TRACES_KUBE_MANIFESTS_VALIDATION_H
#define TRACES_KUBE_MANIFESTS_VALIDATION_H

#include "traces/loader/loader.h"

/* A key that is misspelt or indented wrongly is an error, since dropping it would change the pod.
 * One that is merely unknown, perhaps newer than migsim, gets a warning. `controller` is NULL
 * unless `pod` is the template of one of Kubernetes' own kinds. */
bool manifest_check_keys(struct loader *loader, const struct value *controller,
                         const struct value *pod, GError **error);

bool is_pod_field(const char *key); /* Of a pod's spec. */

/* Why the API server would refuse the object or its pods, or NULL. */
const char *manifest_objection(const struct value *object, const struct value *controller,
                               const struct value *pod, const struct mig_request_spec *request);

/* The first value that asks for devices as a pod does: in limits or requests, by an annotation or
 * by a claim. `used` holds the first child of each part to pass over, and may be NULL. */
const struct value *find_device_request(const struct value *value, GHashTable *used);

/* The same, or else the first value that seems to ask for them in a way of its own: `gpus: 4`. */
const struct value *find_device_mention(const struct value *object);

bool object_has_containers(const struct value *value);

#endif
