/* Fills in an object from the one that it refers to: a TrainJob or an InferenceService from its
 * runtime, and a Rollout from its Deployment. */
#ifndef TRACES_KUBE_MANIFESTS_COMPLETION_H
#define TRACES_KUBE_MANIFESTS_COMPLETION_H

#include "traces/loader/loader.h"

/* Replace `*object` by a copy in `scratch`, if there is anything to fill in. */
bool object_complete(struct loader *loader, const char *kind, const char *space,
                     struct arena *scratch, const struct value **object, GError **error);

#endif
