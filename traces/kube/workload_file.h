/* A workload's file of YAML or JSON: manifests, a pod dump, a watch or a Prometheus result. */
#ifndef TRACES_KUBE_WORKLOAD_FILE_H
#define TRACES_KUBE_WORKLOAD_FILE_H

#include "traces/pods/trace.h"

bool kube_workload_read(struct stream *stream, struct trace *trace, GError **error);

#endif
