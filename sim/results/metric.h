/* The numeric fields of a run's result, by their public names. The JSON, the CSV, the summary, and
 * what `expect` and baselines can speak of all follow from this one list. */
#ifndef SIM_RESULTS_METRIC_H
#define SIM_RESULTS_METRIC_H

#include "sim/results/result.h"
#include "traces/input/message.h"

enum unit {
    UNIT_COUNT,
    UNIT_SECONDS,
    UNIT_SHARE,
    UNIT_TRUTH,
    UNIT_GPU_HOURS,
    UNIT_MONEY,
    UNIT_PLAIN,
};

enum metric_trait {
    HIGH_IS_WORSE = 1 << 0,
    LOW_IS_WORSE = 1 << 1,
    RISES_WITH_NODES = 1 << 2, /* Other figures fall as nodes are added, if they move. */
    OF_PODS = 1 << 3,          /* Also given by resource, team and size. */
    LEFT_OUT_IF_ZERO = 1 << 4,
    FOLLOWS_CAPACITY = 1 << 5, /* It says nothing across clusters of different sizes. */
    FOLLOWS_WORKLOAD = 1 << 6, /* Likewise across workloads. */
    OF_QUOTA = 1 << 7,         /* With OF_PODS, but only by team; and absent without a quota. */
    OF_COST = 1 << 8,          /* A member of struct cost_figures, and also given by group. */
};

struct metric {
    const char *group; /* NULL at the top of a run. */
    const char *name;  /* NULL for a cause; see metric_name(). */
    size_t offset;
    enum {
        AS_COUNT,
        AS_REAL,
        AS_WHOLE_MS,
        AS_REAL_MS,
        AS_TRUTH,
        AS_FILL_POINT
    } storage;
    enum unit unit;
    unsigned traits;
};

/* In the result's order, and ending with one that has no traits, group or name. The first two
 * are a team's own. */
extern const struct metric metrics[];
#define TEAM_GPU_HOURS (&metrics[0])
#define TEAM_COST (&metrics[1])
#define FIRST_METRIC_BY(breakdown) (metrics + ((breakdown) == BY_TEAM ? 0 : 2))
#define FOR_EACH_METRIC_FROM(each, first)                                                          \
    for (const struct metric *each = (first); (each)->group || (each)->name; (each)++)
#define FOR_EACH_METRIC(metric) FOR_EACH_METRIC_FROM(metric, metrics + 2)

/* Those that a breakdown gives under each of its keys. */
#define FOR_EACH_METRIC_BY(metric, breakdown)                                                      \
    FOR_EACH_METRIC_FROM(metric, FIRST_METRIC_BY(breakdown))                                       \
        if ((metric)->traits & OF_PODS &&                                                          \
            ((breakdown) == BY_TEAM || !((metric)->traits & OF_QUOTA)))

const char *metric_name(const struct metric *metric);
bool metric_is_in(const struct metric *metric, const char *group);

/* `owner` is a struct pod_figures if the metric is OF_PODS, and otherwise a struct run_result. */
double metric_get(const struct metric *metric, const void *owner);
void metric_set(const struct metric *metric, void *owner, double value);

/* The same for one that is OF_COST, of the cluster or of a group. */
double *metric_in_cost(const struct metric *metric, const struct cost_figures *cost);

/* "1,200 USD", "3.67". `currency` may be NULL. */
struct phrase phrase_money(double amount, const char *currency);

/* For people: "4.2 min", "81.0%", "1,200". */
struct phrase phrase_amount(enum unit unit, double value);

/* A metric, of all pods or of those under one key of a breakdown. */
struct figure {
    const struct metric *metric;
    const char *key; /* Interned, or NULL. */
    enum breakdown breakdown;
    unsigned percent;  /* Of a point of the fill curve. */
    const char *group; /* Interned: the node group of a metric that is OF_COST; or NULL. */
};

static inline struct figure figure_of_gpu_pods(const struct metric *metric)
{
    return (struct figure){metric, g_intern_static_string(SIZE_ANY), .breakdown = BY_SIZE};
}

static inline bool figure_is_of_gpu_pods(struct figure figure)
{
    return is_gpu_pods(figure.breakdown, figure.key);
}

/* "pending_seconds.p95", "by_resource.nvidia.com/gpu.pods.started". */
struct phrase figure_path(struct figure figure);

/* The reverse. A key is taken as it is written, "*" too. */
bool figure_parse(const char *path, struct location at, struct figure *out, GError **error);
struct figure figure_named(const char *path); /* For a path that is known to be right. */

/* False if the run has no such key, or no fill curve that long. */
bool figure_get(struct figure figure, const struct run_result *run, double *out);
double figure_or_zero(struct figure figure, const struct run_result *run);

#endif
