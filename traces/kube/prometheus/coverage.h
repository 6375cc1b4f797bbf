/* What time a Prometheus history and each of its pods cover, and whether it has all that its replay
 * needs. */
#ifndef TRACES_KUBE_PROMETHEUS_COVERAGE_H
#define TRACES_KUBE_PROMETHEUS_COVERAGE_H

#include "traces/kube/prometheus/series.h"

/* `*guessed` is set if the end is a container's, which may or may not be the pod's. */
struct recorded_times series_pod_times(const struct series_pods *all, const struct series_pod *pod,
                                       bool *guessed);

/* When the history begins; 0 if all its samples are of one instant. */
int64_t series_pods_start_ms(const struct series_pods *all);

bool series_pods_check(struct series_pods *all, GError **error);

/* Once all files are read: the priority classes that the exports name must have been among them. */
bool prometheus_check_classes(struct loader *loader, GError **error);

#endif
