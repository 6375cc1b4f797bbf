/* The result document. Its names are public: add to them, but change none. */
#include "sim/json_writer.h"
#include "sim/pod_figures.h"
#include "traces/pods/intake.h"

static void write_pod_figures(yajl_gen json, const struct pod_figures *pods)
{
    json_open_map(json, "pods");
    json_count(json, "submitted", pods->submitted);
    json_count(json, "started", pods->started);
    json_count(json, "still_pending", pods->still_pending);
    json_count(json, "never_fit", pods->never_fit);
    json_count(json, "rejected", pods->rejected);
    json_count(json, "abandoned", pods->abandoned);
    json_count(json, "short_of_devices", pods->short_of_devices);
    json_count(json, "waited", pods->waited);
    json_close_map(json);
    json_open_map(json, "pending_seconds");
    json_real(json, "mean", pods->mean_s);
    json_real(json, "p50", pods->p50_s);
    json_real(json, "p95", pods->p95_s);
    json_real(json, "p99", pods->p99_s);
    json_real(json, "max", pods->max_s);
    json_real(json, "total", pods->total_s);
    json_close_map(json);
}

static void write_causes(yajl_gen json, const struct pod_figures *pods)
{
    json_open_map(json, "pending_by_cause");
    for (enum cause cause = 0; cause < CAUSES; cause++)
        if (pods->by_cause_s[cause] > 0)
            json_real(json, cause_names[cause], pods->by_cause_s[cause]);
    json_close_map(json);
}

static void write_disruption(yajl_gen json, const struct disruption *disruption)
{
    json_open_map(json, "disruption");
    json_count(json, "preempted", disruption->preempted);
    json_count(json, "evicted", disruption->evicted);
    json_count(json, "lost", disruption->lost);
    json_count(json, "deleted", disruption->deleted);
    json_count(json, "deadline_exceeded", disruption->deadline_exceeded);
    json_count(json, "timed_out", disruption->timed_out);
    json_count(json, "recreated", disruption->recreated);
    json_count(json, "still_down", disruption->still_down);
    json_real(json, "down_seconds", disruption->down_ms / 1000);
    json_real(json, "gpu_seconds_lost", disruption->gpu_ms_lost / 1000);
    json_real(json, "gpu_seconds_lost_to_preemption", disruption->gpu_ms_preempted / 1000);
    json_count(json, "failed_layout_changes", disruption->failed_layout_changes);
    json_close_map(json);
}

static void write_gpu_figures(yajl_gen json, const struct gpu_figures *gpu)
{
    json_open_map(json, "gpu");
    json_real(json, "allocation", gpu->allocation);
    json_real(json, "allocation_at_end", gpu->allocation_at_end);
    json_real(json, "peak_allocation", gpu->peak_allocation);
    json_real(json, "fragmentation", gpu->fragmentation);
    json_real(json, "stranded", gpu->stranded);
    json_real(json, "out_of_service", gpu->out_of_service);
    json_count(json, "free_whole_at_end", gpu->free_whole_at_end);
    json_close_map(json);
}

static void write_fill(yajl_gen json, const GArray *curve)
{
    json_open_map(json, "fill");
    json_open_list(json, "allocation_percent");
    for (guint i = 0; i < curve->len; i++)
        json_real(json, NULL, g_array_index(curve, double, i));
    json_close_list(json);
    json_close_map(json);
}

static void write_run(yajl_gen json, const struct run_result *run)
{
    json_open_map(json, NULL);
    json_text(json, "policy", run->policy);
    json_count(json, "seed", run->seed);
    json_real(json, "end_seconds", (double)run->end_ms / 1000);
    json_open_list(json, "window_seconds");
    json_real(json, NULL, (double)run->window_ms[0] / 1000);
    json_real(json, NULL, (double)run->window_ms[1] / 1000);
    json_close_list(json);
    write_pod_figures(json, &run->pods);
    write_causes(json, &run->pods);
    write_gpu_figures(json, &run->gpu);
    write_disruption(json, &run->disruption);
    if (run->fill_curve)
        write_fill(json, run->fill_curve);
    json_open_map(json, "queue");
    json_boolean(json, "growing", run->queue.growing);
    json_boolean(json, "waits_for_ever", run->waits_for_ever);
    json_close_map(json);
    json_open_map(json, "by_resource");
    for (guint i = 0; i < run->by_resource->len; i++) {
        const struct pod_figures *figures = &g_array_index(run->by_resource, struct pod_figures, i);

        json_open_map(json, figures->resource);
        write_pod_figures(json, figures);
        write_causes(json, figures);
        json_close_map(json);
    }
    json_close_map(json);
    json_close_map(json);
}

static void write_histories(yajl_gen json, const GPtrArray *intakes)
{
    struct pod_figures recorded = pod_figures_recorded(intakes);

    json_open_list(json, "histories");
    for (guint i = 0; i < intakes->len; i++) {
        const struct intake *intake = intakes->pdata[i];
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
    json_close_list(json);
    if (recorded.started) {
        json_open_map(json, "recorded");
        write_pod_figures(json, &recorded);
        json_close_map(json);
    }
}

char *results_to_json(const struct scenario *scenario, const GArray *runs)
{
    const GPtrArray *warnings = scenario->loader->warnings;
    yajl_gen json = json_begin();

    json_open_map(json, NULL);
    json_count(json, "version", RESULT_VERSION);
    json_text(json, "name", scenario->name);
    json_open_list(json, "warnings");
    for (guint i = 0; i < warnings->len; i++)
        json_text(json, NULL, warnings->pdata[i]);
    json_close_list(json);
    if (scenario->loader->intakes->len)
        write_histories(json, scenario->loader->intakes);
    json_open_list(json, "runs");
    for (guint i = 0; i < runs->len; i++)
        write_run(json, &g_array_index(runs, struct run_result, i));
    json_close_list(json);
    json_close_map(json);
    return json_finish(json);
}
