/* Kubernetes' own ResourceQuota, which limits what the pods of a namespace may ask for in all. */
#ifndef TRACES_KUBE_QUOTAS_RESOURCE_QUOTAS_H
#define TRACES_KUBE_QUOTAS_RESOURCE_QUOTAS_H

#include "traces/kube/quotas/draft.h"

/* Add the limits, and each shape's charges against them. `used` is by shape. */
bool resource_quotas_read(struct quota_draft *draft, const bool *used, GError **error);

/* A quota of CPU or memory makes the API server refuse a pod with a container that does not state
 * its amount. This is the API server's message, or NULL. `shape` is that of `pod`. */
const char *resource_quotas_objection(const struct loader *loader, const struct value *pod,
                                      const struct shape *shape, struct arena *scratch);

#endif
