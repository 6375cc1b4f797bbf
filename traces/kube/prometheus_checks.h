/* Refuses a Prometheus history that lacks what its replay would need. */
#ifndef TRACES_KUBE_PROMETHEUS_CHECKS_H
#define TRACES_KUBE_PROMETHEUS_CHECKS_H

#include "traces/kube/prometheus_series.h"

bool series_pods_check(struct series_pods *all, GError **error);

#endif
