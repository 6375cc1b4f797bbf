/* The series of dcgm-exporter, summed up for each pod. They have no uid as a rule, so pods of one
 * name share their figures. */
#ifndef TRACES_KUBE_PROMETHEUS_DCGM_H
#define TRACES_KUBE_PROMETHEUS_DCGM_H

#include "traces/speed/recorded.h"

struct dcgm *dcgm_create(struct arena *arena);

bool dcgm_reads(const char *metric);

/* Add a series of such a metric. `first` is its first sample, and the others follow it. */
struct dcgm_series {
    const char *metric;
    const struct value *labels;
    const struct value *first;
    bool is_range;
};

/* Sets `*has_pod` to whether it names one. */
bool dcgm_add(struct dcgm *dcgm, struct dcgm_series series, bool *has_pod, GError **error);

/* False if no series is about the pod. */
bool dcgm_find(const struct dcgm *dcgm, const char *space, const char *name,
               struct gpu_activity *out);

#endif
