/* Saved Prometheus query results of kube-state-metrics; docs/prometheus.md has the rules. */
#ifndef TRACES_KUBE_PROMETHEUS_PROMETHEUS_H
#define TRACES_KUBE_PROMETHEUS_PROMETHEUS_H

#include "traces/kube/prometheus/series.h"

/* Add the pods to their trace, once all of a file's series have been read. */
bool prometheus_add_pods(struct series_pods *all, GError **error);

#endif
