/* When a Prometheus history begins, and when each of its pods was created, scheduled and ended. */
#ifndef TRACES_KUBE_PROMETHEUS_TIMES_H
#define TRACES_KUBE_PROMETHEUS_TIMES_H

#include "traces/kube/prometheus_series.h"

/* `*guessed` is set if the end is a container's, which may or may not be the pod's. */
struct recorded_times series_pod_times(const struct series_pods *all, const struct series_pod *pod,
                                       bool *guessed);

int64_t series_pod_last_seen_ms(const struct series_pod *pod);

/* When the history begins; 0 if all its samples are of one instant. */
int64_t series_pods_start_ms(const struct series_pods *all);

#endif
