/* The output of Slurm's sacct, as sacct prints it. One that was saved as CSV is `slurm_format`. */
#include <string.h>

#include "traces/history/dates.h"
#include "traces/history/old_pods.h"
#include "traces/loader/inventory.h"
#include "traces/slurm/records.h"
#include "traces/slurm/tres.h"
#include "traces/speed/recorded.h"

struct reader {
    struct trace *trace;

    struct slurm_gpu_types *types;
    int64_t offset_ms;
    size_t local_line; /* The last line with a date that has no zone, or 0. */
    size_t zoned_line;
    bool warned_of_change;
};

struct slurm_times {
    int64_t submitted_ms;
    /* Created when it became eligible. Never scheduled if it never ran. */
    struct recorded_times run;
    bool was_eligible; /* False only if the row shows that it was always held back. */
};

static bool read_date(struct trace *trace, struct field field, int64_t *ms, bool *has_zone,
                      GError **error)
{
    struct timestamp date;

    if (!timestamp_parse(field.text, &date))
        return FIELD_FAIL(field, error,
                          "a time such as 2026-03-01T14:30:00+0100; run sacct with -P and "
                          "SLURM_TIME_FORMAT=%FT%T%z");
    *has_zone = date.has_zone;
    trace->has_offset |= date.zone_minutes != 0;
    return recorded_date_choose(trace, field, date, ms, error);
}

static bool read_time(struct reader *reader, struct field field, int64_t earliest_ms, int64_t *ms,
                      GError **error)
{
    bool has_zone = true;
    size_t digits = strspn(field.text, "0123456789");
    /* A short number with a fraction is a spreadsheet's count of days. */
    bool is_unix = !field.text[digits] || (digits > 8 && field.text[digits] == '.');

    *ms = NOT_RECORDED;
    if (g_strv_contains(KEYS("", "Unknown", "None"), field.text))
        return true;
    if (!(is_unix && field_time_ms(field, ms, NULL)) &&
        !read_date(reader->trace, field, ms, &has_zone, error))
        return false;
    *(has_zone ? &reader->zoned_line : &reader->local_line) = field.at.line;
    if (reader->trace->zone && !has_zone)
        *ms = time_zone_to_utc_ms(reader->trace->zone, *ms, earliest_ms);
    if (*ms < 0)
        return FIELD_FAIL(field, error, "a date from 1970 on");
    return reader->trace->zone || !reader->local_line || !reader->zoned_line ||
           INPUT_FAIL(error, field.at,
                      "the times on line %zu have a zone and those on line %zu have "
                      "none; " TIME_ZONE_ADVICE,
                      reader->zoned_line, reader->local_line);
}

/* An empty cell leaves `*ms` as it is. */
static bool read_length(struct field field, int64_t *ms, GError **error)
{
    const char *colon = strchr(field.text, ':');
    struct phrase with_hours;

    if (colon && colon == strrchr(field.text, ':')) { /* To Slurm, these are minutes and seconds. */
        with_hours = phrase_printf("00:%s", field.text);
        field.text = with_hours.text;
    }
    return !*field.text ||
           (slurm_cell_check_whole(field, error) && field_time_ms(field, ms, error));
}

/* A suspended job keeps its GPUs, but Elapsed leaves that time out. So Elapsed replaces End only
 * where Suspended is known, or where nothing but a change of the clocks explains the difference. */
static bool correct_end(struct reader *reader, const struct slurm_row *row,
                        struct recorded_times *run, GError **error)
{
    struct field elapsed = slurm_cell_or(row, SLURM_ELAPSED_RAW, SLURM_ELAPSED);
    struct field suspended = slurm_cell(row, SLURM_SUSPENDED);
    int64_t elapsed_ms = 0;
    int64_t suspended_ms = 0;

    if (row->cells[SLURM_END] && (run->ended_ms == NOT_RECORDED || !*elapsed.text ||
                                  slurm_cell_is_cut(elapsed) || reader->local_line != row->at.line))
        return true;
    if (!*elapsed.text)
        return FIELD_FAIL(elapsed, error, "how long the job ran, since the file has no End");
    if (!read_length(elapsed, &elapsed_ms, error) || !read_length(suspended, &suspended_ms, error))
        return false;

    int64_t counted_end_ms = run->scheduled_ms + elapsed_ms + suspended_ms;
    bool clocks_changed =
        ABS(run->ended_ms - counted_end_ms) == HOUR_MS &&
        (!reader->trace->zone || time_zone_changes(reader->trace->zone, run->scheduled_ms - HOUR_MS,
                                                   run->ended_ms + HOUR_MS));

    if (clocks_changed && row->cells[SLURM_END] && !reader->trace->zone &&
        !reader->warned_of_change) {
        input_warn(
            reader->trace->loader->warnings, row->at,
            "the clocks changed while this job ran, so it lasts as long as Elapsed says. "
            "Arrivals follow the wall clock; to take that hour out of them too, " TIME_ZONE_ADVICE);
        reader->warned_of_change = true;
    }
    if (clocks_changed || *suspended.text || run->ended_ms < counted_end_ms)
        run->ended_ms = counted_end_ms;
    return true;
}

/* Older releases, and -T, give a job that was cancelled in the queue a Start equal to its End. */
static bool has_run(const struct slurm_row *row, struct recorded_times run)
{
    const char *nodes = slurm_cell(row, SLURM_NODE_LIST).text;
    const char *state = slurm_cell(row, SLURM_STATE).text;

    if (run.scheduled_ms == NOT_RECORDED || g_str_has_prefix(nodes, "None") ||
        g_str_equal(state, "PENDING"))
        return false;
    if (row->cells[SLURM_ALLOC_TRES])
        return *row->cells[SLURM_ALLOC_TRES] != '\0';
    return *nodes || run.scheduled_ms != run.ended_ms ||
           g_strv_contains(KEYS("COMPLETED", "FAILED"), state);
}

static bool slurm_times_read(struct reader *reader, const struct slurm_row *row,
                             struct slurm_times *out, GError **error)
{
    struct recorded_times *run = &out->run;

    if (!read_time(reader, slurm_cell(row, SLURM_SUBMIT), 0, &out->submitted_ms, error) ||
        !read_time(reader, slurm_cell(row, SLURM_ELIGIBLE), out->submitted_ms, &run->created_ms,
                   error) ||
        !read_time(reader, slurm_cell(row, SLURM_START), MAX(out->submitted_ms, run->created_ms),
                   &run->scheduled_ms, error) ||
        !read_time(reader, slurm_cell(row, SLURM_END), run->scheduled_ms, &run->ended_ms, error))
        return false;
    if (out->submitted_ms == NOT_RECORDED)
        return FIELD_FAIL(slurm_cell(row, SLURM_SUBMIT), error, "the time of submission");
    out->was_eligible = !row->cells[SLURM_ELIGIBLE] ||
                        (run->created_ms != NOT_RECORDED &&
                         (run->ended_ms == NOT_RECORDED || run->created_ms <= run->ended_ms));
    run->created_ms = MAX(out->submitted_ms, MIN(run->created_ms, run->scheduled_ms));
    if (run->scheduled_ms != NOT_RECORDED && !correct_end(reader, row, run, error))
        return false;
    if (!has_run(row, *run)) {
        run->scheduled_ms = NOT_RECORDED;
        return true;
    }
    if (run->ended_ms == NOT_RECORDED)
        return true;
    if (run->ended_ms < run->scheduled_ms)
        return INPUT_FAIL(error, row->at,
                          "the job ends before it starts. If the clocks went back, export Elapsed "
                          "too, or " TIME_ZONE_ADVICE);
    /* If the clocks went back while it waited, it still ran for as long as it did. */
    run->ended_ms += MAX(run->created_ms - run->scheduled_ms, 0);
    run->scheduled_ms = MAX(run->scheduled_ms, run->created_ms);
    return true;
}

#define FORMAT_NAME "Slurm's sacct output"

static bool check_columns(const struct slurm_row *row, GError **error)
{
    const char *const *has = row->cells;

    return (has[SLURM_SUBMIT] && has[SLURM_START] && (has[SLURM_JOB_ID] || has[SLURM_JOB_ID_RAW]) &&
            (has[SLURM_END] || has[SLURM_ELAPSED] || has[SLURM_ELAPSED_RAW]) &&
            (has[SLURM_ALLOC_TRES] || has[SLURM_REQ_TRES] || has[SLURM_ALLOC_GRES] ||
             has[SLURM_REQ_GRES])) ||
           INPUT_FAIL(error, ((struct location){row->at.path, 0}),
                      "columns are missing; run " SACCT_ADVICE);
}

/* An id that is cut short may be a step's, which only the raw id can tell. */
static struct field job_id(const struct slurm_row *row)
{
    struct field id = slurm_cell_or(row, SLURM_JOB_ID, SLURM_JOB_ID_RAW);

    return slurm_cell_is_cut(id) ? slurm_cell_or(row, SLURM_JOB_ID_RAW, SLURM_JOB_ID) : id;
}

/* Of a list such as "gpu[07-09,12],big1", that is gpu07. */
static uint32_t first_node(struct trace *trace, const char *list)
{
    g_autofree char *prefix = g_strndup(list, strcspn(list, ","));
    char *number = text_cut(prefix, "[");

    if (number)
        text_cut(number, "-]");

    g_autofree char *name = g_strconcat(prefix, number, NULL);

    trace->sees_single_nodes |= inventory_group_could_have(trace->loader, name);
    return inventory_find(trace->loader, name);
}

static bool read_row(const struct slurm_row *row, void *data, GError **error)
{
    struct reader *reader = data;
    struct trace *trace = reader->trace;
    struct field id = job_id(row);
    struct slurm_times times;

    if (!trace->intake->read++ && !check_columns(row, error))
        return false;
    if (strchr(id.text, '.')) {
        intake_skip(trace->intake, "a job step, which runs within its job");
        return true;
    }
    if (!slurm_times_read(reader, row, &times, error))
        return false;

    struct slurm_identity identity = {slurm_cell(row, SLURM_CLUSTER).text, id.text,
                                      times.submitted_ms, reader->offset_ms};

    if (times.run.scheduled_ms == NOT_RECORDED) {
        slurm_records_skip(trace, identity, times.was_eligible,
                           strstr(slurm_cell(row, SLURM_REQ_TRES).text, "gres/gpu") != NULL);
        return true;
    }
    if (!*id.text)
        return FIELD_FAIL(id, error, "the job's id");

    struct shape_draft totals = {.shape.team = unless_empty(slurm_cell(row, SLURM_ACCOUNT).text)};
    struct recorded_job job = {.name = id.text, .times = times.run};
    const char *nodes = slurm_cell(row, SLURM_NODE_LIST).text;

    if (!slurm_cell_check_whole(id, error) ||
        !slurm_tres_read(trace->loader, reader->types, row, &totals, &job.nodes, error))
        return false;

    bool is_old = job.nodes == 1 && was_running_at(job.times, trace->from_ms);
    uint32_t node =
        *nodes && (is_old || totals.request.want_count) ? first_node(trace, nodes) : MIG_NO_NODE;
    guint index = trace->pods->len;

    if (*nodes && totals.request.want_count)
        recorded_node_set(trace->loader, &totals.shape, node);
    if (!slurm_records_add(trace, identity, job, &totals, error))
        return false;
    /* A repeated job adds no pod, and a part of a heterogeneous one starts with its gang. */
    if (is_old && node != MIG_NO_NODE && index < trace->pods->len && !strchr(id.text, '+'))
        old_pod_put_on_node(trace, node, false, &pod_at(trace->pods, index)->shape);
    return true;
}

static bool read_table_row(struct table *table, void *data, GError **error)
{
    struct slurm_row row = {.at = table_location(table)};

    for (unsigned column = 0; column < SLURM_COLUMNS; column++)
        if (table_has_column(table, column))
            row.cells[column] = table_text(table, column);
    return read_row(&row, data, error);
}

/* From `table`, or else from `stream`. */
static bool read_rows(struct table *table, struct stream *stream, struct trace *trace,
                      GError **error)
{
    const struct value *entry = trace->loader->entry;
    g_autoptr(Arena) arena = arena_create();
    struct slurm_gpu_types *types = slurm_gpu_types_create(trace->loader, arena);
    struct reader reader = {.trace = trace, .types = types};

    if (!value_expect(value_get(entry, "gpu_types"), VALUE_MAP, error) ||
        !value_get_time_ms(entry, "at", &reader.offset_ms, error))
        return false;
    if (!(table ? table_read(table, read_table_row, &reader, error)
                : slurm_layout_read(stream, read_row, &reader, error)))
        return false;
    trace->dated = true;
    trace->local_times = reader.local_line && !trace->zone;
    return true;
}

static bool read_table(struct table *table, struct trace *trace, GError **error)
{
    return read_rows(table, NULL, trace, error);
}

static bool slurm_read_raw(struct stream *stream, struct trace *trace, GError **error)
{
    trace->intake->format = FORMAT_NAME;
    if (!read_rows(NULL, stream, trace, error))
        return false;
    if (!trace->intake->read)
        input_warn(trace->loader->warnings, (struct location){stream->path, 0},
                   "there are no jobs below the header");
    return true;
}

const struct trace_format slurm_format = {
    .layout = {.name = FORMAT_NAME,
               .columns = slurm_column_names,
               .open_ended = true,
               .required = 1U << SLURM_SUBMIT | 1U << SLURM_START},
    .read = read_table,
    .is_history = true,
    .recognises = slurm_layout_matches,
    .read_stream = slurm_read_raw,
};
