#include "traces/pods/arrival_column.h"

#include "traces/input/timestamp.h"

/* A pod that was given its day-first reading for now. */
struct doubt {
    guint pod;
    int64_t month_first_ms;
};

static void note_line(size_t *first, size_t line)
{
    if (!*first)
        *first = line;
}

static bool read_date(struct arrival_column *arrivals, struct field field, struct timestamp date,
                      struct trace *trace, int64_t *ms, GError **error)
{
    if (trace->date_order != DATES_UNSTATED) {
        *ms = trace->date_order == DATES_DAY_FIRST ? date.day_first_ms : date.month_first_ms;
        return *ms != NO_TIMESTAMP ||
               FIELD_FAIL(field, error, "a date in the order that \"dates\" states");
    }
    *ms = date.day_first_ms == NO_TIMESTAMP ? date.month_first_ms : date.day_first_ms;
    if (date.day_first_ms == NO_TIMESTAMP) {
        note_line(&arrivals->month_first_line, field.at.line);
    } else if (date.month_first_ms == NO_TIMESTAMP) {
        note_line(&arrivals->day_first_line, field.at.line);
    } else if (date.day_first_ms != date.month_first_ms) {
        struct doubt doubt = {trace->pods->len, date.month_first_ms};

        if (!arrivals->doubts) {
            arrivals->doubts = g_array_new(false, false, sizeof doubt);
            arrivals->first_doubt = field.at;
            arrivals->doubtful_text = phrase_printable(field.text);
        }
        g_array_append_val(arrivals->doubts, doubt);
    }
    return !arrivals->day_first_line || !arrivals->month_first_line ||
           INPUT_FAIL(error, field.at,
                      "dates have the day first on line %zu and the month first on line %zu; write "
                      "them all as YYYY-MM-DD",
                      arrivals->day_first_line, arrivals->month_first_line);
}

bool arrival_column_read(struct arrival_column *arrivals, struct table *table, unsigned column,
                         struct trace *trace, int64_t *ms, GError **error)
{
    struct field field = table_cell(table, column);
    struct timestamp date;

    if (table_plain_time_ms(table, column, ms)) {
        note_line(&arrivals->time_line, field.at.line);
    } else if (timestamp_parse(field.text, &date)) {
        if (MAX(date.day_first_ms, date.month_first_ms) < 0)
            return FIELD_FAIL(field, error,
                              "a date from 1970 on; an earlier one usually stands for \"never\"");
        trace->dated = true;
        note_line(date.has_zone ? &arrivals->zoned_line : &arrivals->zoneless_line, field.at.line);
        if (!read_date(arrivals, field, date, trace, ms, error))
            return false;
    } else {
        note_line(&arrivals->time_line, field.at.line);
        if (!table_number(table, column, &field, error))
            return false;
        if (!field_time_ms(field, ms, NULL))
            return FIELD_FAIL(
                field, error,
                "a time from 0 to 1,100 years such as 90, 12.5s or 1h30m, or a date with a "
                "four-digit year such as 2026-03-01 09:30:00+01:00");
    }
    return !trace->dated || !arrivals->time_line ||
           INPUT_FAIL(error, field.at,
                      "%s is a date on line %zu and a time on line %zu; use one form", field.name,
                      MAX(arrivals->zoned_line, arrivals->zoneless_line), arrivals->time_line);
}

/* Numbers that may well be dates of 2010 to 2039, and what to do if they are; or NULL. */
static const char *date_in_disguise(const GArray *pods)
{
    int64_t least_s = INT64_MAX;
    int64_t most_s = 0;
    bool any_fraction = false;

    for (guint i = 0; i < pods->len; i++) {
        least_s = MIN(least_s, pod_at(pods, i)->arrival_ms / 1000);
        most_s = MAX(most_s, pod_at(pods, i)->arrival_ms / 1000);
        any_fraction |= pod_at(pods, i)->arrival_ms % 1000 != 0;
    }
    /* Days since 1900, with the time of day as a fraction. */
    if (least_s >= 40179 && most_s < 51136 && any_fraction)
        return "a spreadsheet's day numbers; if they are, format the column as dates";
    if (least_s >= 20100101 && most_s <= 20391231 && !any_fraction)
        return "dates without dashes; if they are, write YYYY-MM-DD";
    if (least_s >= 1262304000 && most_s < INT64_C(2208988800))
        return "Unix times, so events and a warm-up would come decades before them; if they are, "
               "give the workload entry \"dates: unix\"";
    return NULL;
}

bool arrival_column_finish(struct arrival_column *arrivals, bool read, struct table *table,
                           struct trace *trace, GError **error)
{
    g_autoptr(GArray) doubts = g_steal_pointer(&arrivals->doubts);

    if (!read)
        return false;
    if (doubts && !arrivals->day_first_line && !arrivals->month_first_line)
        return INPUT_FAIL(
            error, arrivals->first_doubt,
            "the date \"%s\" is ambiguous: the day or the month may come first, and no "
            "other date in the file settles it. " DATE_ORDER_ADVICE,
            arrivals->doubtful_text.text);
    for (guint i = 0; doubts && arrivals->month_first_line && i < doubts->len; i++) {
        struct doubt doubt = g_array_index(doubts, struct doubt, i);

        pod_at(trace->pods, doubt.pod)->arrival_ms = doubt.month_first_ms;
    }
    trace->dated |= trace->unix_times;
    trace->local_times = arrivals->zoneless_line && !arrivals->zoned_line;

    const char *disguise =
        arrivals->time_line && !trace->dated ? date_in_disguise(trace->pods) : NULL;

    if (disguise)
        input_warn(trace->loader->warnings,
                   (struct location){table_location(table).path, arrivals->time_line},
                   "the arrivals are read as seconds, but look like %s", disguise);
    if (arrivals->zoned_line && arrivals->zoneless_line)
        input_warn(trace->loader->warnings,
                   (struct location){table_location(table).path, arrivals->zoneless_line},
                   "this date has no time zone and others do; dates without one are taken as UTC");
    return true;
}
