#include "sim/results/metric.h"

#include <math.h>
#include <string.h>

#include "migpolicy/model.h"
#include "traces/input/field.h"
#include "traces/input/nearest.h"

#define FILL_CURVE "fill.allocation_percent."
#define COST_BY_GROUP "cost.by_group."

#define OF_RUN(member) offsetof(struct run_result, member)
#define POD_COUNT(name, traits)                                                                    \
    {                                                                                              \
        "pods", #name, offsetof(struct pod_figures, name), AS_COUNT, UNIT_COUNT,                   \
            OF_PODS | (traits)                                                                     \
    }
#define WAIT(name)                                                                                 \
    {                                                                                              \
        "pending_seconds", #name, offsetof(struct pod_figures, name##_s), AS_REAL, UNIT_SECONDS,   \
            OF_PODS | HIGH_IS_WORSE                                                                \
    }
#define BY_CAUSE(cause)                                                                            \
    {                                                                                              \
        "pending_by_cause", NULL, offsetof(struct pod_figures, by_cause_s[cause]), AS_REAL,        \
            UNIT_SECONDS, OF_PODS | LEFT_OUT_IF_ZERO                                               \
    }
#define COMPLETION(name)                                                                           \
    {                                                                                              \
        "completion_seconds", #name, OF_RUN(completion.name##_s), AS_REAL, UNIT_SECONDS,           \
            HIGH_IS_WORSE | FOLLOWS_WORKLOAD                                                       \
    }
#define GPU_SHARE(name, traits)                                                                    \
    {                                                                                              \
        "gpu", #name, OF_RUN(gpu.name), AS_REAL, UNIT_SHARE, FOLLOWS_CAPACITY | (traits)           \
    }
#define DISRUPTIONS(name)                                                                          \
    {                                                                                              \
        "disruption", #name, OF_RUN(disruption.name), AS_COUNT, UNIT_COUNT, HIGH_IS_WORSE          \
    }
#define QUOTA(name, storage, unit, traits)                                                         \
    {                                                                                              \
        "quota", #name, offsetof(struct pod_figures, quota.name), storage, unit,                   \
            OF_PODS | OF_QUOTA | (traits)                                                          \
    }
#define COST(name, unit, traits)                                                                   \
    {                                                                                              \
        "cost", #name, OF_RUN(cost.name), AS_REAL, unit, OF_COST | RISES_WITH_NODES | (traits)     \
    }
#define REGISTERED(group, name, unit, traits)                                                      \
    {#group, #name, OF_RUN(figures.name), AS_REAL, unit, traits},
#define CHECK_TRAITS(group, name, unit, traits)                                                    \
    _Static_assert(!((traits) & (OF_PODS | LEFT_OUT_IF_ZERO)),                                     \
                   "a registered figure is of the whole run, and always written");

FOR_EACH_FIGURE(CHECK_TRAITS)

const struct metric metrics[] = {
    {NULL, "gpu_hours", offsetof(struct pod_figures, gpu_hours), AS_REAL, UNIT_PLAIN,
     OF_PODS | FOLLOWS_WORKLOAD},
    {NULL, "cost", offsetof(struct pod_figures, cost), AS_REAL, UNIT_MONEY,
     OF_PODS | HIGH_IS_WORSE | FOLLOWS_WORKLOAD},
    {NULL, "end_seconds", OF_RUN(end_ms), AS_WHOLE_MS, UNIT_SECONDS, 0},
    {"window_seconds", "0", OF_RUN(window_ms[0]), AS_WHOLE_MS, UNIT_SECONDS, 0},
    {"window_seconds", "1", OF_RUN(window_ms[1]), AS_WHOLE_MS, UNIT_SECONDS, 0},
    POD_COUNT(submitted, 0),
    POD_COUNT(started, LOW_IS_WORSE | RISES_WITH_NODES | FOLLOWS_WORKLOAD),
    POD_COUNT(still_pending, HIGH_IS_WORSE),
    POD_COUNT(never_fit, HIGH_IS_WORSE),
    POD_COUNT(rejected, HIGH_IS_WORSE),
    POD_COUNT(abandoned, HIGH_IS_WORSE),
    POD_COUNT(short_of_devices, HIGH_IS_WORSE),
    POD_COUNT(waited, 0),
    POD_COUNT(gated, LEFT_OUT_IF_ZERO),
    POD_COUNT(cut_off, LEFT_OUT_IF_ZERO),
    POD_COUNT(cancelled, LEFT_OUT_IF_ZERO),
    WAIT(mean),
    WAIT(p50),
    WAIT(p95),
    WAIT(p99),
    WAIT(max),
    WAIT(total),
    BY_CAUSE(CAUSE_GATED),
    BY_CAUSE(CAUSE_QUOTA),
    BY_CAUSE(CAUSE_NODE_FAULT),
    BY_CAUSE(CAUSE_RECONFIGURATION),
    BY_CAUSE(CAUSE_STARTUP),
    BY_CAUSE(CAUSE_QUEUE),
    BY_CAUSE(CAUSE_POLICY),
    BY_CAUSE(CAUSE_CPU_MEMORY),
    BY_CAUSE(CAUSE_GEOMETRY),
    BY_CAUSE(CAUSE_FRAGMENTATION),
    BY_CAUSE(CAUSE_LAYOUT),
    BY_CAUSE(CAUSE_CONSTRAINTS),
    BY_CAUSE(CAUSE_CAPACITY),
    COMPLETION(mean),
    COMPLETION(p50),
    COMPLETION(p95),
    COMPLETION(p99),
    COMPLETION(max),
    COMPLETION(total),
    {"slowdown", "mean", OF_RUN(completion.slowdown_mean), AS_REAL, UNIT_PLAIN, HIGH_IS_WORSE},
    {"slowdown", "p95", OF_RUN(completion.slowdown_p95), AS_REAL, UNIT_PLAIN, HIGH_IS_WORSE},
    GPU_SHARE(allocation, LOW_IS_WORSE | FOLLOWS_WORKLOAD),
    GPU_SHARE(allocation_at_end, LOW_IS_WORSE | FOLLOWS_WORKLOAD),
    GPU_SHARE(peak_allocation, 0),
    GPU_SHARE(fragmentation, HIGH_IS_WORSE),
    GPU_SHARE(stranded, HIGH_IS_WORSE),
    GPU_SHARE(out_of_service, HIGH_IS_WORSE),
    {"gpu", "free_whole_at_end", OF_RUN(gpu.free_whole_at_end), AS_COUNT, UNIT_COUNT,
     LOW_IS_WORSE | RISES_WITH_NODES},
    DISRUPTIONS(preempted),
    DISRUPTIONS(evicted),
    DISRUPTIONS(lost),
    DISRUPTIONS(deleted),
    DISRUPTIONS(deadline_exceeded),
    DISRUPTIONS(timed_out),
    DISRUPTIONS(recreated),
    DISRUPTIONS(still_down),
    FOR_EACH_FIGURE(REGISTERED) /* Each brings its comma. */
    DISRUPTIONS(failed_layout_changes),
    {"queue", "growing", OF_RUN(queue.growing), AS_TRUTH, UNIT_TRUTH, HIGH_IS_WORSE},
    {"queue", "waits_for_ever", OF_RUN(waits_for_ever), AS_TRUTH, UNIT_TRUTH, HIGH_IS_WORSE},
    {"cluster", "nodes", OF_RUN(cluster.nodes), AS_COUNT, UNIT_COUNT, RISES_WITH_NODES},
    {"cluster", "gpus", OF_RUN(cluster.gpus), AS_COUNT, UNIT_COUNT, RISES_WITH_NODES},
    {"cluster", "peak_nodes", OF_RUN(cluster.peak_nodes), AS_COUNT, UNIT_COUNT, RISES_WITH_NODES},
    {"cluster", "price_per_hour", OF_RUN(cluster.price_per_hour), AS_REAL, UNIT_PLAIN,
     RISES_WITH_NODES | LEFT_OUT_IF_ZERO},
    {"workload", "run_seconds", OF_RUN(run_ms), AS_REAL_MS, UNIT_SECONDS, 0},
    QUOTA(gpus, AS_REAL, UNIT_PLAIN, 0),
    QUOTA(shared_gpus, AS_REAL, UNIT_PLAIN, LEFT_OUT_IF_ZERO),
    QUOTA(mean_gpus, AS_REAL, UNIT_PLAIN, 0),
    QUOTA(peak_gpus, AS_REAL, UNIT_PLAIN, 0),
    QUOTA(use, AS_REAL, UNIT_SHARE, 0),
    QUOTA(used_gpu_hours, AS_REAL, UNIT_GPU_HOURS, 0),
    QUOTA(borrowed_gpu_hours, AS_REAL, UNIT_GPU_HOURS, HIGH_IS_WORSE | FOLLOWS_WORKLOAD),
    QUOTA(lent_gpu_hours, AS_REAL, UNIT_GPU_HOURS, 0),
    QUOTA(preempted, AS_COUNT, UNIT_COUNT, HIGH_IS_WORSE),
    QUOTA(reclaimed, AS_COUNT, UNIT_COUNT, HIGH_IS_WORSE),
    QUOTA(lost_gpu_hours, AS_REAL, UNIT_GPU_HOURS, HIGH_IS_WORSE),
    COST(total, UNIT_MONEY, HIGH_IS_WORSE | FOLLOWS_WORKLOAD),
    COST(node_hours, UNIT_PLAIN, 0),
    COST(per_month, UNIT_MONEY, HIGH_IS_WORSE),
    COST(idle, UNIT_MONEY, HIGH_IS_WORSE | FOLLOWS_WORKLOAD),
    {0},
};

static const struct metric fill_point = {
    .group = "fill", .name = "allocation_percent", .storage = AS_FILL_POINT, .unit = UNIT_PLAIN};

const char *metric_name(const struct metric *metric)
{
    return metric->name ? metric->name
                        : cause_names[(metric->offset - offsetof(struct pod_figures, by_cause_s)) /
                                      sizeof(double)];
}

bool metric_is_in(const struct metric *metric, const char *group)
{
    return g_strcmp0(metric->group, group) == 0;
}

double metric_get(const struct metric *metric, const void *owner)
{
    const void *value = (const char *)owner + metric->offset;

    if (metric->traits & OF_QUOTA && !((const struct pod_figures *)owner)->quota.is_known)
        return NAN;
    switch (metric->storage) {
    case AS_COUNT:
        return (double)*(const uint64_t *)value;
    case AS_WHOLE_MS:
        return (double)*(const int64_t *)value / 1000;
    case AS_REAL_MS:
        return *(const double *)value / 1000;
    case AS_TRUTH:
        return *(const bool *)value;
    default:
        return *(const double *)value;
    }
}

void metric_set(const struct metric *metric, void *owner, double value)
{
    void *place = (char *)owner + metric->offset;

    if (metric->traits & OF_QUOTA)
        ((struct pod_figures *)owner)->quota.is_known = true;
    if (metric->storage == AS_COUNT)
        *(uint64_t *)place = (uint64_t)value;
    else if (metric->storage == AS_WHOLE_MS)
        *(int64_t *)place = llround(value * 1000);
    else if (metric->storage == AS_TRUTH)
        *(bool *)place = value != 0;
    else
        *(double *)place = metric->storage == AS_REAL_MS ? value * 1000 : value;
}

double *metric_in_cost(const struct metric *metric, const struct cost_figures *cost)
{
    return (double *)(void *)((char *)cost + (metric->offset - OF_RUN(cost)));
}

struct phrase phrase_money(double amount, const char *currency)
{
    double size = fabs(amount);
    struct phrase number = size >= 1e18 ? phrase_printf("%.3g", size)
                           : size < 0.1 || size >= 100 || size == floor(size)
                               ? phrase_mean_count(size)
                               : phrase_printf("%.2f", size);

    return phrase_printf("%s%s%s%s", amount < 0 ? "-" : "", number.text, currency ? " " : "",
                         currency ? currency : "");
}

struct phrase phrase_amount(enum unit unit, double value)
{
    double size = fabs(value);
    struct phrase text =
        unit == UNIT_SECONDS ? phrase_time(size)
        : unit == UNIT_MONEY ? phrase_money(size, NULL)
        : unit == UNIT_SHARE
            ? phrase_printf(size > 0 && size < 0.001 ? "%.2g%%" : "%.1f%%", 100 * size)
        : unit == UNIT_TRUTH && (value == 0 || value == 1)
            ? phrase_printf(value == 1 ? "true" : "false")
            : phrase_mean_count(size);

    return phrase_printf("%s%s", value < 0 ? "-" : "", text.text);
}

static struct phrase metric_path(const struct metric *metric)
{
    return phrase_printf("%s%s%s", metric->group ? metric->group : "", metric->group ? "." : "",
                         metric_name(metric));
}

struct phrase figure_path(struct figure figure)
{
    if (figure.metric == &fill_point)
        return phrase_printf(FILL_CURVE "%u", figure.percent);
    if (figure.group)
        return phrase_printf(COST_BY_GROUP "%s.%s", SHOWN(figure.group), figure.metric->name);
    if (figure_is_of_gpu_pods(figure))
        return phrase_printf(GPU_PODS ".%s", metric_path(figure.metric).text);
    if (figure.key)
        return phrase_printf("%s.%s.%s", breakdown_names[figure.breakdown], SHOWN(figure.key),
                             metric_path(figure.metric).text);
    return metric_path(figure.metric);
}

static bool find_metric(const char *path, struct location at, struct figure *out, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    struct nearest nearest = {.typed = path};

    FOR_EACH_METRIC_FROM(metric, FIRST_METRIC_BY(out->breakdown)) {
        if (out->key && (!(metric->traits & OF_PODS) ||
                         (metric->traits & OF_QUOTA && out->breakdown != BY_TEAM)))
            continue;
        out->metric = metric;
        g_ptr_array_add(paths, g_strdup(metric_path(metric).text));
        if (g_ascii_strcasecmp(paths->pdata[paths->len - 1], path) == 0)
            return true;
    }
    for (guint i = 0; i < paths->len; i++)
        nearest_offer(&nearest, paths->pdata[i]);
    return INPUT_FAIL(error, at, "the result has no figure \"%s\"%s%s.%s Expected one such as %s",
                      SHOWN(path), out->key ? " for " : "",
                      figure_is_of_gpu_pods(*out) ? GPU_PODS
                      : out->key
                          ? FORMATTED("a %s", breakdown_names[out->breakdown] + strlen("by_"))
                          : "",
                      nearest_hint(&nearest).text,
                      out->key ? "pending_seconds.p95 or pods.started"
                               : "pending_seconds.p95, gpu.fragmentation or "
                                 "by_resource.nvidia.com/gpu.pods.started");
}

/* A key may have dots of its own, so the metric is found from the end. */
static bool parse_breakdown(const char *path, struct location at, struct figure *out,
                            GError **error)
{
    static const char *const examples[BREAKDOWNS] = {MIG_GPU_RESOURCE, "research", "8"};
    g_autoptr(GRegex) form =
        g_regex_new("^[.[\"']+(.+?)[]\"']*\\.(gpu_hours|cost|[^.]+\\.(?!gpu_hours$|cost$)[^.]+)$",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *name = breakdown_names[out->breakdown];

    if (!g_regex_match(form, path + strlen(name), 0, &match))
        return INPUT_FAIL(error, at,
                          "the figure is \"%s\"; expected one such as %s.%s.pending_seconds.p95",
                          SHOWN(path), name, examples[out->breakdown]);

    g_autofree char *key = g_match_info_fetch(match, 1);
    g_autofree char *metric = g_match_info_fetch(match, 2);

    out->key = g_intern_string(key);
    return find_metric(metric, at, out, error);
}

static bool parse_group(const char *path, struct location at, struct figure *out, GError **error)
{
    const char *group = path + strlen(COST_BY_GROUP);
    const char *name = strrchr(group, '.');

    if (!name || name == group)
        return INPUT_FAIL(error, at,
                          "the figure is \"%s\"; expected one such as " COST_BY_GROUP "burst.total",
                          SHOWN(path));

    size_t quotes = name - group > 2 && strchr("\"'", *group) && name[-1] == *group;
    g_autofree char *key = g_strndup(group + quotes, (size_t)(name - group) - 2 * quotes);
    g_autofree char *metric = g_strconcat("cost", name, NULL);

    out->group = g_intern_string(key);
    return find_metric(metric, at, out, error);
}

bool figure_parse(const char *path, struct location at, struct figure *out, GError **error)
{
    guint64 percent = 0;

    *out = (struct figure){0};
    if (g_str_has_prefix(path, COST_BY_GROUP))
        return parse_group(path, at, out, error);
    if (g_str_has_prefix(path, GPU_PODS ".")) {
        *out = figure_of_gpu_pods(NULL);
        return find_metric(path + strlen(GPU_PODS "."), at, out, error);
    }
    FOR_EACH_BREAKDOWN(breakdown) {
        if (g_str_has_prefix(path, breakdown_names[breakdown])) {
            out->breakdown = breakdown;
            return parse_breakdown(path, at, out, error);
        }
    }
    if (!g_str_has_prefix(path, FILL_CURVE) ||
        !g_ascii_string_to_unsigned(path + strlen(FILL_CURVE), 10, 0, G_MAXINT, &percent, NULL))
        return find_metric(path, at, out, error);
    *out = (struct figure){.metric = &fill_point, .percent = (unsigned)percent};
    return true;
}

struct figure figure_named(const char *path)
{
    struct figure figure;

    if (!figure_parse(path, (struct location){0}, &figure, NULL))
        g_error("no figure %s", path);
    return figure;
}

bool figure_get(struct figure figure, const struct run_result *run, double *out)
{
    const void *owner = run;

    if (figure.metric == &fill_point) {
        if (!run->fill_curve || figure.percent >= run->fill_curve->len)
            return false;
        *out = g_array_index(run->fill_curve, double, figure.percent);
        return true;
    }
    if (figure.group) {
        const struct cost_figures *cost = run_cost_of(run, figure.group);

        if (!cost || isnan(*metric_in_cost(figure.metric, cost)))
            return false;
        *out = *metric_in_cost(figure.metric, cost);
        return true;
    }
    if (figure.metric->traits & OF_PODS)
        owner = run_pods_by(run, figure.breakdown, figure.key);
    if (!owner || isnan(metric_get(figure.metric, owner)))
        return false;
    *out = metric_get(figure.metric, owner);
    return true;
}

double figure_or_zero(struct figure figure, const struct run_result *run)
{
    double value = 0;

    figure_get(figure, run, &value);
    return value;
}
