#include "traces/pods/slurm_times.h"

#include <string.h>

#include "traces/pods/recorded_date.h"
#include "traces/pods/time_zone.h"

#define HOUR_MS INT64_C(3600000)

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

static bool read_time(struct slurm_clock *clock, struct field field, int64_t earliest_ms,
                      int64_t *ms, GError **error)
{
    bool has_zone = true;
    size_t digits = strspn(field.text, "0123456789");
    /* A short number with a fraction is a spreadsheet's count of days. */
    bool is_unix = !field.text[digits] || (digits > 8 && field.text[digits] == '.');

    *ms = NOT_RECORDED;
    if (g_strv_contains(KEYS("", "Unknown", "None"), field.text))
        return true;
    if (!(is_unix && field_time_ms(field, ms, NULL)) &&
        !read_date(clock->trace, field, ms, &has_zone, error))
        return false;
    *(has_zone ? &clock->zoned_line : &clock->local_line) = field.at.line;
    if (clock->trace->zone && !has_zone)
        *ms = time_zone_to_utc_ms(clock->trace->zone, *ms, earliest_ms);
    if (*ms < 0)
        return FIELD_FAIL(field, error, "a date from 1970 on");
    return clock->trace->zone || !clock->local_line || !clock->zoned_line ||
           INPUT_FAIL(error, field.at,
                      "the times on line %zu have a zone and those on line %zu have "
                      "none; " TIME_ZONE_ADVICE,
                      clock->zoned_line, clock->local_line);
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
static bool correct_end(struct slurm_clock *clock, const struct slurm_row *row,
                        struct recorded_times *run, GError **error)
{
    struct field elapsed = slurm_cell_or(row, SLURM_ELAPSED_RAW, SLURM_ELAPSED);
    struct field suspended = slurm_cell(row, SLURM_SUSPENDED);
    int64_t elapsed_ms = 0;
    int64_t suspended_ms = 0;

    if (row->cells[SLURM_END] && (run->ended_ms == NOT_RECORDED || !*elapsed.text ||
                                  slurm_cell_is_cut(elapsed) || clock->local_line != row->at.line))
        return true;
    if (!*elapsed.text)
        return FIELD_FAIL(elapsed, error, "how long the job ran, since the file has no End");
    if (!read_length(elapsed, &elapsed_ms, error) || !read_length(suspended, &suspended_ms, error))
        return false;

    int64_t counted_end_ms = run->scheduled_ms + elapsed_ms + suspended_ms;
    bool clocks_changed =
        ABS(run->ended_ms - counted_end_ms) == HOUR_MS &&
        (!clock->trace->zone || time_zone_changes(clock->trace->zone, run->scheduled_ms - HOUR_MS,
                                                  run->ended_ms + HOUR_MS));

    if (clocks_changed && row->cells[SLURM_END] && !clock->trace->zone &&
        !clock->warned_of_change) {
        input_warn(
            clock->trace->loader->warnings, row->at,
            "the clocks changed while this job ran, so it lasts as long as Elapsed says. "
            "Arrivals follow the wall clock; to take that hour out of them too, " TIME_ZONE_ADVICE);
        clock->warned_of_change = true;
    }
    if (clocks_changed || *suspended.text || run->ended_ms < counted_end_ms)
        run->ended_ms = counted_end_ms;
    return true;
}

/* Older releases, and -T, give a job that was cancelled in the queue a Start that equals its End.
 */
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

bool slurm_times_read(struct slurm_clock *clock, const struct slurm_row *row,
                      struct slurm_times *out, GError **error)
{
    struct recorded_times *run = &out->run;

    if (!read_time(clock, slurm_cell(row, SLURM_SUBMIT), 0, &out->submitted_ms, error) ||
        !read_time(clock, slurm_cell(row, SLURM_ELIGIBLE), out->submitted_ms, &run->created_ms,
                   error) ||
        !read_time(clock, slurm_cell(row, SLURM_START), MAX(out->submitted_ms, run->created_ms),
                   &run->scheduled_ms, error) ||
        !read_time(clock, slurm_cell(row, SLURM_END), run->scheduled_ms, &run->ended_ms, error))
        return false;
    if (out->submitted_ms == NOT_RECORDED)
        return FIELD_FAIL(slurm_cell(row, SLURM_SUBMIT), error, "the time of submission");
    out->was_eligible = !row->cells[SLURM_ELIGIBLE] ||
                        (run->created_ms != NOT_RECORDED &&
                         (run->ended_ms == NOT_RECORDED || run->created_ms <= run->ended_ms));
    run->created_ms = MAX(out->submitted_ms, MIN(run->created_ms, run->scheduled_ms));
    if (run->scheduled_ms != NOT_RECORDED && !correct_end(clock, row, run, error))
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
