#include "traces/pods/arrival_column.h"

#include <string.h>

#include "traces/pods/disguised_dates.h"
#include "traces/pods/recorded_date.h"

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

/* Kept out of line, so that a plain number costs no more than its digits. */
G_GNUC_NO_INLINE static bool read_any_arrival(struct arrival_column *arrivals, struct table *table,
                                              unsigned column, struct trace *trace, int64_t *ms,
                                              GError **error)
{
    struct field field = table_cell(table, column);
    struct timestamp date;

    if (recorded_date_parse(trace, field.text, 0, &date)) {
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
        arrivals->has_unit |= field.text[strspn(field.text, "0123456789.+-eE")] != '\0';
    }
    return !trace->dated || !arrivals->time_line ||
           INPUT_FAIL(error, field.at,
                      "%s is a date on line %zu and a time on line %zu; use one form", field.name,
                      MAX(arrivals->zoned_line, arrivals->zoneless_line), arrivals->time_line);
}

bool arrival_column_read(struct arrival_column *arrivals, struct table *table, unsigned column,
                         struct trace *trace, int64_t *ms, GError **error)
{
    if (trace->dated || !table_plain_time_ms(table, column, ms))
        return read_any_arrival(arrivals, table, column, trace, ms, error);
    note_line(&arrivals->time_line, table_location(table).line);
    return true;
}

bool arrival_column_finish(struct arrival_column *arrivals, bool read, struct table *table,
                           struct trace *trace, GError **error)
{
    g_autoptr(GArray) doubts = g_steal_pointer(&arrivals->doubts);
    const char *path = table_location(table).path;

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
    trace->utc_by_rule = true;
    if (trace->has_offset && arrivals->zoneless_line)
        return refuse_mixed_zones(trace, (struct location){path, arrivals->zoneless_line}, error);
    return !arrivals->time_line || arrivals->has_unit ||
           disguised_dates_settle(trace, (struct location){path, arrivals->time_line}, error);
}
