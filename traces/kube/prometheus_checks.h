/* Refuses a Prometheus history that lacks what its replay would need. */
#ifndef TRACES_KUBE_PROMETHEUS_CHECKS_H
#define TRACES_KUBE_PROMETHEUS_CHECKS_H

#include "traces/kube/prometheus_series.h"

bool series_pods_check(struct series_pods *all, GError **error);

/* Once all files are read: the priority classes that the exports name must have been among them. */
bool prometheus_settle_classes(struct loader *loader, GError **error);

#endif
