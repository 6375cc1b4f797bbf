/* The series of kube-state-metrics, joined into one record for each pod. No sample is kept. */
#ifndef TRACES_KUBE_PROMETHEUS_SERIES_H
#define TRACES_KUBE_PROMETHEUS_SERIES_H

#include "traces/history/trace.h"
#include "traces/kube/prometheus/dcgm.h"
#include "traces/kube/prometheus/facts.h"
#include "traces/kube/prometheus/names.h"

enum pod_time {
    TIME_CREATED,
    TIME_SCHEDULED,
    TIME_STARTED,
    TIME_COMPLETED,
    TIME_DELETED,
    TIME_LAST_SEEN, /* The export script states these three. Without it they come from the samples
                       of a range. */
    TIME_COMPLETION_LAST_SEEN,
    TIME_FIRST_SEEN_FINISHED,
    POD_TIMES
};

/* Times are NOT_RECORDED until a series gives them. */
struct series_pod {
    const char *name;
    const char *space; /* Empty if the series have none. */
    struct location at;
    int64_t times_ms[POD_TIMES];
    int64_t sampled_ms[POD_TIMES]; /* The last sample that gave each. */
    int64_t last_sample_ms;
    const char *exported_node; /* From the label `exported_node`. */
    const char *plain_node; /* From `node`, which is the exporter's own if any series has both. */
    const char *priority_class;
    struct fact *facts;
    unsigned series;
    bool has_phase;
    bool is_bare; /* It is known to have no owner. */
    bool ran;     /* It was seen in the phase Running or Succeeded. */
};

struct series_pods {
    struct trace *trace;
    struct arena *arena;
    GStringChunk *texts;
    struct prometheus_names *names;
    GHashTable *by_identity;
    GPtrArray *pods;
    struct dcgm *dcgm; /* NULL until one of its series comes. */
    GArray *steps_ms;  /* Of int64_t: when the export script saw any pod. */
    const char *cluster;
    int64_t first_ms; /* Of the samples of all ranges. */
    int64_t last_ms;
    int64_t step_ms; /* 0 until some series has two samples. */
    bool has_ranges;
    bool has_requests;
    bool has_teams;
    bool has_exported_nodes;
    bool has_final_phases; /* There are series for Succeeded or Failed, */
    bool has_other_phases; /* and for the rest. */
};

struct series_pods *series_pods_create(struct trace *trace, struct arena *arena);
bool series_pods_add(struct series_pods *all, const struct value *series, GError **error);

#endif
