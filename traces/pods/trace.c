#include "traces/pods/trace.h"

#include "traces/input/timestamp.h"
#include "traces/kube/objects.h"
#include "traces/kube/workload_file.h"
#include "traces/loader_table.h"
#include "traces/pods/philly_log.h"
#include "traces/pods/slurm.h"
#include "traces/pods/swf.h"
#include "traces/pods/time_zone.h"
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

static bool read_from(struct trace *trace, GError **error)
{
    const struct value *entry = trace->loader->entry;
    struct timestamp date;

    if (!kube_get_time(entry, "from", &trace->from_ms, error))
        return false;
    if (trace->zone && timestamp_parse(value_text(entry, "from", ""), &date) && !date.has_zone)
        trace->from_ms = MAX(time_zone_to_utc_ms(trace->zone, trace->from_ms, 0), 0);
    return true;
}

bool trace_read(struct stream *stream, struct trace *trace, GError **error)
{
    GPtrArray *intakes = trace->loader->intakes;

    trace->intake = intake_create(stream->path);
    g_ptr_array_add(intakes, trace->intake);

    bool read = time_zone_read(trace->loader->entry, &trace->zone, error) &&
                read_from(trace, error) && read_any(stream, trace, error);

    trace->has_offset |= trace->zone && g_time_zone_get_offset(trace->zone, 0) != 0;
    g_clear_pointer(&trace->zone, g_time_zone_unref);
    if (!read)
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

int64_t recorded_times_apply(struct recorded_times times, int64_t from_ms, struct pod *pod)
{
    bool has_wait = times.created_ms != NOT_RECORDED && times.scheduled_ms >= from_ms;
    /* The clocks of two machines may disagree. */
    int64_t started_ms = MAX(MAX(times.scheduled_ms, times.created_ms), 0);

    /* The part of a wait that lies before the recording is not replayed. */
    pod->arrival_ms = CLAMP(from_ms, MAX(times.created_ms, 0), started_ms);
    if (times.ended_ms != NOT_RECORDED)
        pod->duration_ms = MAX(times.ended_ms - started_ms, 0);
    return has_wait ? started_ms - pod->arrival_ms : NOT_RECORDED;
}

bool trace_add_recorded(struct trace *trace, const char *name, uint32_t shape,
                        struct recorded_times times, GError **error)
{
    struct pod pod = {.duration_ms = RUNS_TO_THE_END, .name = name, .shape = shape};
    int64_t wait_ms = recorded_times_apply(times, trace->from_ms, &pod);
    bool was_over = times.ended_ms != NOT_RECORDED && times.ended_ms < trace->from_ms;

    if (MAX(times.ended_ms, times.scheduled_ms) - pod.arrival_ms > TIME_LIMIT_MS)
        return INPUT_FAIL(error, ((struct location){trace->intake->path, 0}),
                          "the dates of \"%s\" lie more than 1,100 years apart; check their years",
                          SHOWN(name));
    if (wait_ms != NOT_RECORDED)
        g_array_append_vals(trace->intake->waits_ms, &(double){(double)wait_ms}, 1);
    trace->begins_running |= times.created_ms == NOT_RECORDED;
    trace->intake->never_scheduled += times.created_ms != NOT_RECORDED &&
                                      times.scheduled_ms == NOT_RECORDED && !trace->as_state &&
                                      !was_over;
    return pods_add(trace->loader, trace->pods, pod, (struct location){trace->intake->path, 0},
                    error);
}
