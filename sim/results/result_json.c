#include "sim/results/result_json.h"

#include "sim/figures/pod_figures.h"
#include "traces/pods/intake.h"

void json_metrics(yajl_gen json, unsigned traits, metric_writer_f *write, const void *data)
{
    const char *open = NULL;

    FOR_EACH_METRIC(metric) {
        if ((metric->traits & traits) != traits || metric_is_in(metric, "window_seconds"))
            continue;
        if (open && !metric_is_in(metric, open))
            json_close_map(json);
        if (metric->group && !metric_is_in(metric, open))
            json_open_map(json, metric->group);
        open = metric->group;
        write(json, metric_name(metric), metric, data);
    }
    if (open)
        json_close_map(json);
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

static void write_history(yajl_gen json, const struct intake *intake)
{
    g_autofree char *file = g_path_get_basename(intake->path);

    json_open_map(json, NULL);
    json_text(json, "file", file);
    json_count(json, "read", intake->read);
    json_count(json, "used", intake->read - intake->skipped);
    json_count(json, "skipped", intake->skipped);
    json_count(json, "pods", intake->pods);
    json_count(json, "never_scheduled", intake->never_scheduled);
    json_open_map(json, "skipped_because");
    for (guint j = 0; j < intake->skips->len; j++)
        json_count(json, g_array_index(intake->skips, struct skip_count, j).reason,
                   g_array_index(intake->skips, struct skip_count, j).count);
    json_close_map(json);
    json_close_map(json);
}

void json_histories(yajl_gen json, const GPtrArray *intakes)
{
    if (!intakes->len)
        return;

    struct pod_figures recorded = pod_figures_recorded(intakes);

    json_open_list(json, "histories");
    for (guint i = 0; i < intakes->len; i++)
        write_history(json, intakes->pdata[i]);
    json_close_list(json);
    if (recorded.started) {
        json_open_map(json, "recorded");
        json_metrics(json, OF_PODS, write_value, &recorded);
        json_close_map(json);
    }
}
