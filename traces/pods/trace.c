#include "traces/pods/trace.h"

#include "traces/kube/objects.h"
#include "traces/kube/workload_file.h"
#include "traces/loader_table.h"
#include "traces/pods/philly_log.h"
#include "traces/pods/slurm.h"
#include "traces/pods/swf.h"
#include "traces/pods/total_row.h"

#define ADDRESS_OF(name) &(name),
static const struct trace_format *const formats[] = {FOR_EACH_FORMAT(ADDRESS_OF)};

static bool read_table(struct stream *stream, struct trace *trace, GError **error)
{
    const struct table_layout *layouts[G_N_ELEMENTS(formats)];
    size_t which = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        layouts[i] = &formats[i]->layout;

    g_autoptr(Table) table =
        loader_open_table(trace->loader, stream, layouts, G_N_ELEMENTS(formats), &which, error);

    if (!table)
        return false;

    struct location header = table_location(table);

    if (value_get(trace->loader->entry, "job_table") && formats[which] != &alibaba_2020_format)
        return INPUT_FAIL(error, header, "job_table goes with %s, but this is %s",
                          alibaba_2020_format.layout.name, formats[which]->layout.name);
    if (!formats[which]->read(table, trace, error))
        return false;
    trace->intake->format = formats[which]->is_history ? formats[which]->layout.name : NULL;
    trace->intake->read = table_row_count(table);
    if (!trace->intake->read)
        input_warn(trace->loader->warnings, header, "there are no pods below the header");
    return total_row_refuse(trace, header.path, error);
}

static bool read_any(struct stream *stream, struct trace *trace, GError **error)
{
    if (slurm_is_raw_output(stream))
        return slurm_read_raw(stream, trace, error);
    if (philly_log_is(stream))
        return philly_log_read(stream, trace, error);
    if (swf_is(stream))
        return swf_read(stream, trace, error);
    return (stream_holds_objects(stream) ? kube_workload_read : read_table)(stream, trace, error);
}

bool trace_read(struct stream *stream, struct trace *trace, GError **error)
{
    GPtrArray *intakes = trace->loader->intakes;

    trace->intake = intake_create(stream->path);
    g_ptr_array_add(intakes, trace->intake);
    if (!kube_get_time(trace->loader->entry, "from", &trace->from_ms, error) ||
        !read_any(stream, trace, error))
        return false;
    trace->intake->pods = trace->pods->len;
    if (trace->intake->format && trace->intake->read && !trace->pods->len)
        input_warn(trace->loader->warnings, (struct location){stream->path, 0},
                   "every row was skipped, so this history gives no pod");
    if (!trace->intake->format)
        g_ptr_array_remove(intakes, g_steal_pointer(&trace->intake));
    for (guint i = 0; trace->default_duration_ms != RUNS_TO_THE_END && i < trace->pods->len; i++)
        if (pod_at(trace->pods, i)->duration_ms == RUNS_TO_THE_END)
            pod_at(trace->pods, i)->duration_ms = trace->default_duration_ms;
    return true;
}

void trace_skip_job(struct trace *trace, const char *reason)
{
    const char *name = g_str_equal(reason, NEVER_STARTED) ? "never-started" : "incomplete-records";

    (loader_ignores(trace->loader, name) ? intake_skip : intake_skip_work)(trace->intake, reason);
}

bool trace_add_recorded(struct trace *trace, const char *name, uint32_t shape,
                        struct recorded_times times, GError **error)
{
    bool has_wait = times.created_ms != NOT_RECORDED && times.scheduled_ms >= trace->from_ms;
    bool was_over = times.ended_ms != NOT_RECORDED && times.ended_ms < trace->from_ms;

    /* One that was waiting when the recording began arrives then. */
    if (has_wait)
        times.created_ms = MAX(times.created_ms, trace->from_ms);

    struct pod pod = {.arrival_ms = MAX(times.created_ms, 0),
                      .duration_ms = RUNS_TO_THE_END,
                      .name = name,
                      .shape = shape};
    int64_t started_ms =
        MAX(times.scheduled_ms, pod.arrival_ms); /* Clocks of two machines may disagree. */

    if (times.ended_ms != NOT_RECORDED)
        pod.duration_ms = MAX(times.ended_ms - started_ms, 0);
    if (MAX(times.ended_ms, started_ms) - pod.arrival_ms > TIME_LIMIT_MS)
        return INPUT_FAIL(error, ((struct location){trace->intake->path, 0}),
                          "the dates of \"%s\" lie more than 1,100 years apart; check their years",
                          SHOWN(name));
    if (has_wait)
        g_array_append_vals(trace->intake->waits_ms,
                            &(double){(double)(started_ms - pod.arrival_ms)}, 1);
    trace->begins_running |= times.created_ms == NOT_RECORDED;
    trace->intake->never_scheduled += times.created_ms != NOT_RECORDED &&
                                      times.scheduled_ms == NOT_RECORDED && !trace->as_state &&
                                      !was_over;
    return pods_add(trace->loader, trace->pods, pod, (struct location){trace->intake->path, 0},
                    error);
}
