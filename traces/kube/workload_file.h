/* A workload's file of YAML or JSON: manifests, a pod dump, a watch or a Prometheus result. */
#ifndef TRACES_KUBE_WORKLOAD_FILE_H
#define TRACES_KUBE_WORKLOAD_FILE_H

#include "traces/loader/loader.h"

/* Objects refer to each other across files, so the pods of all files are completed at once. Call it
 * when every entry has been read, before any list of pods is amended or replaced. */
bool kube_workload_finish(struct loader *loader, GError **error);

#endif
