#include "traces/history/arrivals.h"

#include <string.h>

#include "traces/history/dates.h"

/* Days since 1900, from 2010 to 2039. */
#define FIRST_DAY_NUMBER 40179
#define LAST_DAY_NUMBER 51135

/* Two hours of seconds around noon would be twenty years of days. */
#define MOST_DAYS_WITH_TIMES 1827
#define MOST_WHOLE_DAYS 366

/* From 1990 to 2099. */
#define FIRST_UNIX_TIME INT64_C(631152000)
#define LAST_UNIX_TIME INT64_C(4102444799)

static bool is_day_number(int64_t ms)
{
    return ms / 1000 >= FIRST_DAY_NUMBER && ms / 1000 <= LAST_DAY_NUMBER;
}

static bool is_whole(int64_t ms)
{
    return ms % 1000 == 0;
}

static bool is_round(int64_t ms)
{
    return ms % 10000 == 0;
}

/* 20260301. */
static bool is_dashless_date(int64_t ms)
{
    int64_t year = ms / 10000000;

    return is_whole(ms) && year >= 2010 && year <= 2039 &&
           g_date_valid_dmy((GDateDay)(ms / 1000 % 100), (GDateMonth)(ms / 100000 % 100),
                            (GDateYear)year);
}

/* 2026030114. */
static bool is_dashless_hour(int64_t ms)
{
    return is_whole(ms) && ms / 1000 % 100 < 24 && is_dashless_date(ms / 100000 * 1000);
}

static bool is_unix_time(int64_t ms)
{
    return ms / 1000 >= FIRST_UNIX_TIME && ms / 1000 <= LAST_UNIX_TIME;
}

static bool all_arrivals(const GArray *pods, bool (*test)(int64_t ms))
{
    for (guint i = 0; i < pods->len; i++)
        if (!test(pod_at(pods, i)->arrival_ms))
            return false;
    return pods->len > 0;
}

static bool are_day_numbers(const GArray *pods)
{
    int64_t first = LAST_DAY_NUMBER;
    int64_t last = FIRST_DAY_NUMBER;

    /* Round numbers such as 43200 are far likelier to be seconds. */
    if (!all_arrivals(pods, is_day_number) || all_arrivals(pods, is_round))
        return false;
    for (guint i = 0; i < pods->len; i++) {
        first = MIN(first, pod_at(pods, i)->arrival_ms / 1000);
        last = MAX(last, pod_at(pods, i)->arrival_ms / 1000);
    }
    return all_arrivals(pods, is_whole) ? last > first && last - first <= MOST_WHOLE_DAYS
                                        : last - first <= MOST_DAYS_WITH_TIMES;
}

/* The dates that cannot be read rightly, and the advice; or NULL. */
static const char *unreadable_dates(const GArray *pods)
{
    if (are_day_numbers(pods))
        return "a spreadsheet's day numbers; if they are, format the column as dates";
    if (all_arrivals(pods, is_dashless_date) || all_arrivals(pods, is_dashless_hour))
        return "dates without dashes; if they are, write YYYY-MM-DD";
    return NULL;
}

bool arrivals_look_like_dates(const GArray *pods)
{
    return unreadable_dates(pods) || all_arrivals(pods, is_unix_time);
}

bool arrivals_interpret_numbers(struct trace *trace, struct location at, GError **error)
{
    if (trace->unix_times ||
        g_ascii_strcasecmp(value_text(trace->loader->entry, "dates", ""), "seconds") == 0) {
        trace->dated = trace->unix_times;
        return true;
    }

    const char *dates = unreadable_dates(trace->pods);

    trace->dated = all_arrivals(trace->pods, is_unix_time);
    return !dates || INPUT_FAIL(error, at,
                                "the arrivals look like %s. If they are seconds, give the workload "
                                "entry \"dates: seconds\", or \"dates: unix\" if since 1970",
                                dates);
}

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
            arrivals->first_ambiguous_at = field.at;
            arrivals->first_ambiguous_text = phrase_printable(field.text);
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
            error, arrivals->first_ambiguous_at,
            "the date \"%s\" is ambiguous: the day or the month may come first, and no "
            "other date in the file settles it. " DATE_ORDER_ADVICE,
            arrivals->first_ambiguous_text.text);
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
           arrivals_interpret_numbers(trace, (struct location){path, arrivals->time_line}, error);
}
