/* Pods for the jobs of which a dump has none: those that Kueue keeps suspended, and those of which
 * only the Workload is left. */
#ifndef TRACES_KUBE_RECORDED_PODLESS_JOBS_H
#define TRACES_KUBE_RECORDED_PODLESS_JOBS_H

#include "traces/loader/loader.h"

/* After queued_pods_apply(). `files` are all of struct workload_file. */
bool podless_jobs_add(struct loader *loader, const GPtrArray *files, GError **error);

#endif
