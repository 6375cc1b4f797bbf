/* When a Prometheus history begins, and when each of its pods was created, scheduled and ended. */
#ifndef TRACES_KUBE_PROMETHEUS_TIMES_H
#define TRACES_KUBE_PROMETHEUS_TIMES_H

#include "traces/kube/prometheus_series.h"

/* `*guessed` is set if the end is a container's, which may or may not be the pod's. */
struct recorded_times series_pod_times(const struct series_pods *all, const struct series_pod *pod,
                                       bool *guessed);

/* The history's first sample if some pod is older than that, and otherwise 0. */
int64_t series_pods_start_ms(const struct series_pods *all);

/* Refuse a history that cannot show the pods of some of its time. */
bool series_pods_check_coverage(struct series_pods *all, GError **error);

#endif
