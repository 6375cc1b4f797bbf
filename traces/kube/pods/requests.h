/* A pod's effective requests, summed over its containers as Kubernetes sums them, and the API
 * server's objections to them. */
#ifndef TRACES_KUBE_PODS_REQUESTS_H
#define TRACES_KUBE_PODS_REQUESTS_H

#include "traces/requests/shape_draft.h"

/* Sets the draft's amounts, padding and rejection. The rejection's text and the wants' details go
 * into `scratch`. */
bool pod_requests_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                       struct shape_draft *draft, GError **error);

#endif
