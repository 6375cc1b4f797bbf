#include "traces/history/dates.h"

/* GLib also takes paths, and POSIX's rules, in which UTC+9 lies west of Greenwich. */
#define NAME_OR_OFFSET "^([A-Za-z]+(/[A-Za-z0-9_+-]+)*|[+-][0-9][0-9](:?[0-9][0-9])?)$"

bool time_zone_read(const struct value *entry, GTimeZone **zone, GError **error)
{
    const struct value *name = value_get(entry, "timezone");

    if (!name)
        return true;
    if (g_regex_match_simple(NAME_OR_OFFSET, name->text, G_REGEX_RAW, 0))
        *zone = g_time_zone_new_identifier(name->text);
    return *zone || FIELD_FAIL(value_field(name), error,
                               "UTC, an offset such as +09:00, or a name in this machine's tzdata "
                               "such as Europe/Berlin");
}

static int64_t offset_ms_at(GTimeZone *zone, int64_t utc_ms)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, utc_ms / 1000);

    return g_time_zone_get_offset(zone, interval) * INT64_C(1000);
}

int64_t time_zone_to_utc_ms(GTimeZone *zone, int64_t local_ms, int64_t earliest_ms)
{
    int64_t by_old_ms = local_ms - offset_ms_at(zone, local_ms - DAY_MS);
    int64_t by_new_ms = local_ms - offset_ms_at(zone, local_ms + DAY_MS);

    if (by_old_ms == by_new_ms || by_new_ms + offset_ms_at(zone, by_new_ms) != local_ms)
        return by_old_ms;
    return by_old_ms + offset_ms_at(zone, by_old_ms) == local_ms && by_old_ms >= earliest_ms
               ? by_old_ms
               : by_new_ms;
}

bool time_zone_changes(GTimeZone *zone, int64_t from_ms, int64_t to_ms)
{
    return offset_ms_at(zone, from_ms) != offset_ms_at(zone, to_ms);
}

bool recorded_date_parse(struct trace *trace, const char *text, int64_t earliest_ms,
                         struct timestamp *date)
{
    if (!timestamp_parse(text, date))
        return false;
    trace->has_offset |= date->zone_minutes != 0;
    if (!trace->zone || date->has_zone)
        return true;
    if (date->day_first_ms != NO_TIMESTAMP)
        date->day_first_ms = time_zone_to_utc_ms(trace->zone, date->day_first_ms, earliest_ms);
    if (date->month_first_ms != NO_TIMESTAMP)
        date->month_first_ms = time_zone_to_utc_ms(trace->zone, date->month_first_ms, earliest_ms);
    return date->has_zone = true;
}

bool recorded_date_choose(struct trace *trace, struct field field, struct timestamp date,
                          int64_t *ms, GError **error)
{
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

bool is_unrecorded(const char *text)
{
    for (const char *const *word = KEYS("", "None", "Unknown", "NaN", "NaT", "NA", "N/A", "null");
         *word && !g_ascii_isdigit(*text); word++)
        if (g_ascii_strcasecmp(text, *word) == 0)
            return true;
    return false;
}

bool refuse_mixed_zones(struct trace *trace, struct location at, GError **error)
{
    return loader_refuse_unless_ignored(trace->loader, at, "missing-zones",
                                        "some dates have a time zone and others have none, so they "
                                        "may be hours apart; " TIME_ZONE_ADVICE,
                                        "dates without a zone are taken as UTC", error);
}

bool recorded_date_read(struct trace *trace, struct field field, int64_t earliest_ms, int64_t *ms,
                        GError **error)
{
    struct timestamp date;

    *ms = NOT_RECORDED;
    if (is_unrecorded(field.text))
        return true;
    if (!recorded_date_parse(trace, field.text, earliest_ms, &date) ||
        MAX(date.day_first_ms, date.month_first_ms) < 0)
        return FIELD_FAIL(field, error, "a date from 1970 on, such as 2026-03-01 14:30:00");
    if (trace->dated && trace->local_times == date.has_zone &&
        !refuse_mixed_zones(trace, field.at, error))
        return false;
    trace->local_times = !date.has_zone && (trace->local_times || !trace->dated);
    trace->dated = true;
    return recorded_date_choose(trace, field, date, ms, error);
}

bool recorded_seconds_read(struct table *table, unsigned column, int64_t *ms, GError **error)
{
    *ms = NOT_RECORDED;
    return is_unrecorded(table_text(table, column)) || table_time_ms(table, column, ms, error);
}
