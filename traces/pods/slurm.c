/* The output of Slurm's `sacct -P`. A job on several nodes becomes a gang of one pod for each. */
#include <string.h>

#include "traces/input/timestamp.h"
#include "traces/nodes/inventory.h"
#include "traces/pods/slurm_tres.h"
#include "traces/pods/trace.h"

enum {
    SUBMIT,
    START,
    END,
    ELAPSED,
    ELAPSED_RAW,
    JOB_ID,
    JOB_ID_RAW,
    ALLOC_TRES,
    REQ_TRES,
    NODES
};

/* The first date that has only one reading settles the order for those after it. */
static bool read_date(struct trace *trace, struct field field, int64_t *ms, GError **error)
{
    struct timestamp date;

    if (!timestamp_parse(field.text, &date))
        return FIELD_FAIL(field, error,
                          "a time such as 2026-03-01T14:30:00; unset SLURM_TIME_FORMAT");
    if (trace->date_order == DATES_UNSTATED && date.day_first_ms != date.month_first_ms) {
        if (date.day_first_ms != NO_TIMESTAMP && date.month_first_ms != NO_TIMESTAMP)
            return INPUT_FAIL(error, field.at,
                              "the date \"%s\" is ambiguous: the day or the month may come "
                              "first. " DATE_ORDER_ADVICE,
                              SHOWN(field.text));
        trace->date_order = date.day_first_ms == NO_TIMESTAMP ? DATES_MONTH_FIRST : DATES_DAY_FIRST;
    }
    *ms = trace->date_order == DATES_MONTH_FIRST ? date.month_first_ms : date.day_first_ms;
    return *ms != NO_TIMESTAMP ||
           FIELD_FAIL(field, error,
                      "day and month in the order of the earlier dates, or of \"dates\"");
}

static bool read_time(struct table *table, struct trace *trace, unsigned column, int64_t *ms,
                      GError **error)
{
    struct field field = table_cell(table, column);

    *ms = NOT_RECORDED;
    return g_strv_contains(KEYS("", "Unknown", "None"), field.text) ||
           table_plain_time_ms(table, column, ms) || read_date(trace, field, ms, error);
}

static bool read_times(struct table *table, struct trace *trace, struct recorded_times *times,
                       GError **error)
{
    struct field elapsed =
        table_cell(table, table_has_column(table, ELAPSED_RAW) ? ELAPSED_RAW : ELAPSED);
    struct phrase with_hours = phrase_printf("00:%s", elapsed.text);
    int64_t elapsed_ms = 0;

    if (strchr(elapsed.text, ':') && strchr(elapsed.text, ':') == strrchr(elapsed.text, ':'))
        elapsed.text = with_hours.text; /* To Slurm, two parts are minutes and seconds. */

    if (!read_time(table, trace, SUBMIT, &times->created_ms, error) ||
        !read_time(table, trace, START, &times->scheduled_ms, error) ||
        !read_time(table, trace, END, &times->ended_ms, error) ||
        (!table_has_column(table, END) && !field_time_ms(elapsed, &elapsed_ms, error)))
        return false;
    if (times->created_ms == NOT_RECORDED)
        return FIELD_FAIL(table_cell(table, SUBMIT), error, "the time of submission");
    if (!table_has_column(table, END) && times->scheduled_ms != NOT_RECORDED)
        times->ended_ms = times->scheduled_ms + elapsed_ms;
    return true;
}

static bool add_pods(struct table *table, struct trace *trace, const char *job,
                     struct recorded_times times, GError **error)
{
    struct field tres = table_cell(table, *table_text(table, ALLOC_TRES) ? ALLOC_TRES : REQ_TRES);
    int64_t nodes = 1;

    if (*table_text(table, NODES) && !table_integer(table, NODES, 1, MAX_NODES, &nodes, error))
        return false;
    for (int64_t index = 0; index < nodes; index++) {
        struct shape_draft draft = {0};

        if (!slurm_tres_read(trace->loader, tres, index, &nodes, &draft, error))
            return false;
        draft.shape.gang = nodes > 1 ? job : NULL;
        if (!trace_add_recorded(trace,
                                nodes > 1 ? phrase_printf("%s-%d", job, (int)index).text : job,
                                shape_draft_finish(&draft, trace->loader), times, error))
            return false;
    }
    return true;
}

static bool read_row(struct table *table, void *data, GError **error)
{
    struct trace *trace = data;
    const char *job = table_text(table, table_has_column(table, JOB_ID) ? JOB_ID : JOB_ID_RAW);
    struct recorded_times times;

    if (strchr(job, '.')) {
        intake_skip(trace->intake, "a job step, which runs within its job");
        return true;
    }
    if (!read_times(table, trace, &times, error))
        return false;
    /* Slurm gives a job that was cancelled in the queue a start, but nothing to run on. */
    if (times.scheduled_ms == NOT_RECORDED ||
        (table_has_column(table, ALLOC_TRES) && !*table_text(table, ALLOC_TRES))) {
        intake_skip(trace->intake, "a job that never started, and so has no duration");
        return true;
    }
    return add_pods(table, trace, job, times, error);
}

static bool read_trace(struct table *table, struct trace *trace, GError **error)
{
    if (!(table_has_column(table, JOB_ID) || table_has_column(table, JOB_ID_RAW)) ||
        !(table_has_column(table, ALLOC_TRES) || table_has_column(table, REQ_TRES)) ||
        !(table_has_column(table, END) || table_has_column(table, ELAPSED) ||
          table_has_column(table, ELAPSED_RAW)))
        return INPUT_FAIL(
            error, table_location(table),
            "columns are missing; run sacct -P --format=JobID,Submit,Start,End,AllocTRES");
    trace->dated = true;
    return table_read(table, read_row, trace, error);
}

const struct trace_format slurm_format = {
    .layout = {.name = "Slurm's sacct output",
               .columns = KEYS("submit", "start", "end", "elapsed", "elapsedraw", "jobid",
                               "jobidraw", "alloctres", "reqtres", "nnodes"),
               .open_ended = true,
               .required = 1U << SUBMIT | 1U << START},
    .read = read_trace,
    .is_history = true,
};
