#include "traces/pods/time_zone.h"

#define DAY_MS INT64_C(86400000)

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
