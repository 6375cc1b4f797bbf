/* Pods and their controllers as people write them, with no times. */
#ifndef TRACES_KUBE_MANIFESTS_H
#define TRACES_KUBE_MANIFESTS_H

#include "traces/pods/trace.h"

bool kind_makes_pods(const char *kind);

/* Add the pods that the object would make, arriving at 0 and lasting the trace's default. */
bool manifest_read(struct trace *trace, const char *kind, const struct value *object,
                   struct arena *scratch, GError **error);

#endif
