/* Random clusters, pods and scheduler configs, as files that both Kubernetes and migsim read. */
#ifndef BENCH_MEASURE_CONFORMANCE_CASES_H
#define BENCH_MEASURE_CONFORMANCE_CASES_H

#include <glib.h>
#include <stdbool.h>

/* Write nodes.yaml, owners.yaml, pods.yaml, scheduler.yaml and scenario.yaml into the current
 * directory. The scheduler's config expects a file `kubeconfig` there. */
bool cases_write(guint32 seed, int node_count, int pod_count, GError **error);

#endif
