#include "sim/results/result_json.h"

static bool opens_group(const struct metric *metric)
{
    FOR_EACH_METRIC(earlier)
        if (metric_is_in(earlier, metric->group))
            return earlier == metric;
    return false;
}

void json_metrics(yajl_gen json, unsigned traits, metric_writer_f *write, const void *data)
{
    FOR_EACH_METRIC(first) {
        if ((first->traits & traits) != traits || metric_is_in(first, "window_seconds") ||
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

void json_metrics_by(yajl_gen json, enum breakdown breakdown, metric_writer_f *write,
                     const void *data)
{
    json_metrics(json, OF_PODS, write, data);
    if (breakdown == BY_TEAM)
        write(json, metric_name(TEAM_GPU_HOURS), TEAM_GPU_HOURS, data);
}

static void write_value(yajl_gen json, const char *key, const struct metric *metric,
                        const void *owner)
{
    double value = metric_get(metric, owner);

    if (metric->unit == UNIT_TRUTH)
        json_boolean(json, key, value != 0);
    else if (value != 0 || !(metric->traits & LEFT_OUT_IF_ZERO))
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
    json_metrics(json, 0, write_of_run, run);
    if (run->fill_curve) {
        json_open_map(json, "fill");
        json_reals(json, "allocation_percent", (const void *)run->fill_curve->data,
                   run->fill_curve->len);
        json_close_map(json);
    }
    FOR_EACH_BREAKDOWN(breakdown) {
        json_open_map(json, breakdown_names[breakdown]);
        for (guint i = 0; i < run->by[breakdown]->len; i++) {
            const struct pod_figures *figures =
                &g_array_index(run->by[breakdown], struct pod_figures, i);

            json_open_map(json, figures->key);
            json_metrics_by(json, breakdown, write_value, figures);
            json_close_map(json);
        }
        json_close_map(json);
    }
}

void json_pod_figures(yajl_gen json, const struct pod_figures *figures)
{
    json_metrics(json, OF_PODS, write_value, figures);
}
