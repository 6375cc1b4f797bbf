/* kube-state-metrics spells the names of resources and the keys of labels with "_" for every other
 * sign. This finds the real ones again. */
#ifndef TRACES_KUBE_PROMETHEUS_NAMES_H
#define TRACES_KUBE_PROMETHEUS_NAMES_H

#include "traces/loader/loader.h"

/* Learns from the loader's nodes and models. */
struct prometheus_names *prometheus_names_create(const struct loader *loader, struct arena *arena);

/* NULL for a resource that is no GPU, and that no node offers. */
const char *prometheus_resource(struct prometheus_names *names, const char *spelt);

/* The key of a label or annotation, without the metric's prefix; NULL if it is not known. */
const char *prometheus_key(const struct prometheus_names *names, const char *spelt);

#endif
