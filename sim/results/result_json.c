#include "sim/results/result_json.h"

#include <math.h>

#include "traces/input/objects.h"

static bool opens_group(const struct metric *metric)
{
    FOR_EACH_METRIC(earlier)
        if (metric_is_in(earlier, metric->group))
            return earlier == metric;
    return false;
}

void json_metrics(yajl_gen json, unsigned traits, bool has_quota, metric_writer_f *write,
                  const void *data)
{
    FOR_EACH_METRIC(first) {
        if ((first->traits & traits) != traits || metric_is_in(first, "window_seconds") ||
            (first->traits & OF_QUOTA && !has_quota) || first->traits & OF_COST ||
            !opens_group(first))
            continue;
        if (first->group)
            json_open_map(json, first->group);
        FOR_EACH_METRIC_FROM(metric, first)
            if (metric_is_in(metric, first->group))
                write(json, metric_name(metric), metric, data);
        if (first->group)
            json_close_map(json);
    }
}

void json_metrics_by(yajl_gen json, enum breakdown breakdown, bool has_quota,
                     metric_writer_f *write, const void *data)
{
    json_metrics(json, OF_PODS, has_quota, write, data);
    for (const struct metric *own = FIRST_METRIC_BY(breakdown); own <= TEAM_COST; own++)
        write(json, metric_name(own), own, data);
}

static void write_cost(yajl_gen json, const char *group, cost_writer_f *write, const void *data)
{
    FOR_EACH_METRIC(metric)
        if (metric->traits & OF_COST)
            write(json, (struct figure){.metric = metric, .group = group}, data);
}

void json_cost(yajl_gen json, const struct run_result *run, cost_writer_f *write, const void *data)
{
    if (!run->cost_by_group)
        return;
    json_open_map(json, "cost");
    write_cost(json, NULL, write, data);
    json_open_map(json, "by_group");
    for (guint i = 0; i < run->cost_by_group->len; i++) {
        const char *group = g_array_index(run->cost_by_group, struct cost_figures, i).group;

        json_open_map(json, group);
        write_cost(json, group, write, data);
        json_close_map(json);
    }
    json_close_map(json);
    json_close_map(json);
}

static void write_cost_of_run(yajl_gen json, struct figure figure, const void *run)
{
    double value = 0;

    if (figure_get(figure, run, &value))
        json_real(json, metric_name(figure.metric), value);
}

static void write_value(yajl_gen json, const char *key, const struct metric *metric,
                        const void *owner)
{
    double value = metric_get(metric, owner);

    if (metric->unit == UNIT_TRUTH)
        json_boolean(json, key, value != 0);
    else if (!isnan(value) && (value != 0 || !(metric->traits & LEFT_OUT_IF_ZERO)))
        json_real(json, key, value);
}

static void write_of_run(yajl_gen json, const char *key, const struct metric *metric,
                         const void *data)
{
    const struct run_result *run = data;

    write_value(json, key, metric, metric->traits & OF_PODS ? &run->pods : data);
}

void json_run(yajl_gen json, const struct run_result *run)
{
    json_text(json, "policy", run->policy);
    json_count(json, "seed", run->seed);
    json_reals(json, "window_seconds",
               (double[]){(double)run->window_ms[0] / 1000, (double)run->window_ms[1] / 1000}, 2);
    json_metrics(json, 0, run->pods.quota.is_known, write_of_run, run);
    json_cost(json, run, write_cost_of_run, run);
    if (run->fill_curve) {
        json_open_map(json, "fill");
        json_reals(json, "allocation_percent", (const void *)run->fill_curve->data,
                   run->fill_curve->len);
        json_close_map(json);
    }
    if (run->gpu_pods.submitted) {
        json_open_map(json, GPU_PODS);
        json_pod_figures(json, &run->gpu_pods);
        json_close_map(json);
    }
    FOR_EACH_BREAKDOWN(breakdown) {
        json_open_map(json, breakdown_names[breakdown]);
        for (guint i = 0; i < run->by[breakdown]->len; i++) {
            const struct pod_figures *figures =
                &g_array_index(run->by[breakdown], struct pod_figures, i);

            json_open_map(json, figures->key);
            json_metrics_by(json, breakdown, figures->quota.is_known, write_value, figures);
            json_close_map(json);
        }
        json_close_map(json);
    }
}

void json_pod_figures(yajl_gen json, const struct pod_figures *figures)
{
    json_metrics(json, OF_PODS, false, write_value, figures);
}

#define LARGEST_FIGURE 1e30
#define LARGEST_WHOLE 1e15

struct reading {
    result_reader_f *take;
    void *data;
    bool taken;
};

static bool take_document(void *data, const struct value *result, const struct value *list,
                          GError **error)
{
    struct reading *reading = data;
    const struct value *version = value_get(result, "version");
    int64_t number = 0;

    if (list || reading->taken || !version || !value_get(result, "runs"))
        return INPUT_FAIL(error, result->at,
                          "this is not a result; expected what \"migsim run --json\" prints");
    if (!field_integer(value_field(version), 1, RESULT_VERSION, &number, NULL))
        return FIELD_FAIL(value_field(version), error, "1, the only format that this migsim reads");
    reading->taken = true;
    return reading->take(reading->data, result, error);
}

bool result_file_read(const char *path, result_reader_f *take, void *data, GError **error)
{
    g_autoptr(Stream) stream = stream_open(path, (struct location){0}, error);
    struct reading reading = {take, data, false};

    return stream &&
           json_stream_objects(stream, &(struct object_sink){take_document, &reading}, error) &&
           (reading.taken ||
            INPUT_FAIL(error, ((struct location){path, 0}),
                       "holds no result; expected what \"migsim run --json\" prints"));
}

static const struct value *stored_value(const struct value *owner, const struct metric *metric)
{
    const struct value *group = metric->group ? value_get(owner, metric->group) : owner;

    if (group && group->kind == VALUE_LIST)
        return *metric_name(metric) == '0' ? group->first : group->last;
    return value_get(group, metric_name(metric));
}

static bool read_metrics(const struct value *stored, unsigned of_pods, void *owner, GError **error)
{
    FOR_EACH_METRIC_FROM(metric, metrics) {
        const struct value *value =
            (metric->traits & OF_PODS) == of_pods ? stored_value(stored, metric) : NULL;
        bool is_whole = metric->storage == AS_COUNT || metric->storage == AS_WHOLE_MS;
        double number = 0;
        bool truth = false;

        if (!value || (metric == TEAM_COST && value->kind == VALUE_MAP)) /* That is the run's. */
            continue;
        if (!(metric->unit == UNIT_TRUTH
                  ? field_boolean(value_field(value), &truth, error)
                  : field_real(value_field(value), 0, is_whole ? LARGEST_WHOLE : LARGEST_FIGURE,
                               &number, error)))
            return false;
        metric_set(metric, owner, number + truth);
    }
    return true;
}

static bool read_pod_figures(const struct value *stored, struct pod_figures *figures,
                             GError **error)
{
    const struct value *part = NULL;

    figures->quota.use = figures->cost = NAN;
    return value_require(stored, "pods", &part, error) &&
           value_require(stored, "pending_seconds", &part, error) &&
           read_metrics(stored, OF_PODS, figures, error);
}

static bool read_group_costs(const struct value *groups, struct run_result *run, GError **error)
{
    if (groups)
        run->cost_by_group = g_array_new(false, false, sizeof(struct cost_figures));
    FOR_EACH_CHILD(group, groups && groups->kind == VALUE_MAP ? groups : NULL) {
        struct cost_figures cost = UNKNOWN_COST;

        cost.group = g_intern_string(group->name);
        FOR_EACH_METRIC(metric)
            if (metric->traits & OF_COST && !value_get_real(group, metric->name, 0, LARGEST_FIGURE,
                                                            metric_in_cost(metric, &cost), error))
                return false;
        g_array_append_val(run->cost_by_group, cost);
    }
    return true;
}

static bool read_run(const struct value *stored, struct run_result *run, GError **error)
{
    const struct value *curve = value_path(stored, "fill allocation_percent");
    const struct value *gpu_pods = value_get(stored, GPU_PODS);
    const struct value *policy = NULL;
    const struct value *seed = NULL;
    int64_t number = 0;

#define UNKNOWN(group, name, unit, traits) .name = NAN,
    run->figures = (struct registered_figures){FOR_EACH_FIGURE(UNKNOWN)};
    run->completion = (struct completion_figures){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0};
    run->cost = UNKNOWN_COST;
    FOR_EACH_BREAKDOWN(breakdown)
        run->by[breakdown] = g_array_new(false, false, sizeof(struct pod_figures));
    if (!value_require(stored, "policy", &policy, error) ||
        !value_require(stored, "seed", &seed, error) ||
        !field_integer(value_field(seed), 0, INT64_MAX, &number, error) ||
        !read_pod_figures(stored, &run->pods, error) || !read_metrics(stored, 0, run, error) ||
        (gpu_pods && !read_pod_figures(gpu_pods, &run->gpu_pods, error)) ||
        !read_group_costs(value_path(stored, "cost by_group"), run, error))
        return false;
    run->policy = g_intern_string(policy->text);
    run->seed = (uint64_t)number;
    FOR_EACH_BREAKDOWN(breakdown) {
        FOR_EACH_CHILD(part, value_get(stored, breakdown_names[breakdown])) {
            struct pod_figures figures = {.key = g_intern_string(part->name)};

            if (!read_pod_figures(part, &figures, error))
                return false;
            g_array_append_val(run->by[breakdown], figures);
        }
        breakdown_sort(breakdown, run->by[breakdown]);
    }
    if (!curve)
        return true;
    run->fill_curve =
        g_array_set_size(g_array_new(false, true, sizeof(double)), (guint)curve->count);
    return value_reals(curve, (void *)run->fill_curve->data, curve->count, error);
}

bool result_read_runs(const struct value *result, GArray *runs, GError **error)
{
    if (!value_expect(value_get(result, "runs"), VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(stored, value_get(result, "runs")) {
        g_array_set_size(runs, runs->len + 1);
        run_at(runs, runs->len - 1)->currency =
            g_intern_string(value_text(result, "currency", NULL));
        if (!read_run(stored, &g_array_index(runs, struct run_result, runs->len - 1), error))
            return false;
    }
    return true;
}
