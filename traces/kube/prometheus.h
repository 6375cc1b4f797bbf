/* Saved Prometheus query results of kube-state-metrics; docs/prometheus.md has the rules. */
#ifndef TRACES_KUBE_PROMETHEUS_H
#define TRACES_KUBE_PROMETHEUS_H

#include "traces/pods/trace.h"

struct prometheus *prometheus_create(struct trace *trace);
void prometheus_destroy(struct prometheus *history);

/* One entry of a result: `metric` with `value` or `values`. */
bool prometheus_add(struct prometheus *history, const struct value *series, GError **error);
bool prometheus_finish(struct prometheus *history, GError **error);

typedef struct prometheus Prometheus;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prometheus, prometheus_destroy)

#endif
