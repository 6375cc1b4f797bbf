#include "traces/kube/manifests/cron.h"

#include <string.h>

#define DAY_MINUTES 1440

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELDS
};

static const struct range {
    unsigned least;
    unsigned most;
    const char *names; /* Three letters each. */
} ranges[FIELDS] = {{0, 59, ""},
                    {0, 23, ""},
                    {1, 31, ""},
                    {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                    {0, 6, "sunmontuewedthufrisat"}};

static const char *const macros[][2] = {{"@yearly", "0 0 1 1 *"},  {"@annually", "0 0 1 1 *"},
                                        {"@monthly", "0 0 1 * *"}, {"@weekly", "0 0 * * 0"},
                                        {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
                                        {"@hourly", "0 * * * *"}};

static bool read_number(const char *text, const struct range *range, guint64 *out)
{
    for (size_t i = 0; strlen(text) == 3 && range->names[3 * i]; i++)
        if (g_ascii_strncasecmp(text, &range->names[3 * i], 3) == 0) {
            *out = range->least + i;
            return true;
        }
    return g_ascii_string_to_unsigned(text, 10, range->least, range->most, out, NULL);
}

/* One of "*", "5", "1-5", each perhaps with a step. `*any` is set by a plain "*". */
static bool read_term(char *term, const struct range *range, uint64_t *mask, bool *any)
{
    const char *step_text = text_cut(term, "/");
    const char *last_text = text_cut(term, "-");
    guint64 first = range->least;
    guint64 last = range->most;
    guint64 step = 1;

    if (step_text && !g_ascii_string_to_unsigned(step_text, 10, 1, G_MAXINT32, &step, NULL))
        return false;
    if (strcmp(term, "*") == 0 || strcmp(term, "?") == 0)
        *any |= step == 1;
    else if (!read_number(term, range, &first) ||
             (last_text && !read_number(last_text, range, &last)))
        return false;
    else if (!last_text && !step_text)
        last = first;
    for (guint64 i = first; i <= last; i += step)
        *mask |= UINT64_C(1) << i;
    return first <= last;
}

static bool read_schedule(const char *text, uint64_t *masks, bool *any)
{
    size_t count = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(macros); i++)
        if (strcmp(text, macros[i][0]) == 0)
            text = macros[i][1];

    g_auto(GStrv) fields = g_strsplit_set(text, " \t", -1);

    for (char **field = fields; *field; field++) {
        g_auto(GStrv) terms = g_strsplit(*field, ",", -1);

        for (char **term = terms; *term; term++)
            if (count == FIELDS || !read_term(*term, &ranges[count], &masks[count], &any[count]))
                return false;
        count += **field != '\0';
    }
    return count == FIELDS;
}

bool cron_times(struct field schedule, int64_t from_ms, int64_t until_ms, GArray *times_ms,
                GError **error)
{
    uint64_t masks[FIELDS] = {0};
    bool any[FIELDS] = {false};
    GDate date;

    if (!read_schedule(schedule.text, masks, any))
        return FIELD_FAIL(schedule, error, "five fields such as \"30 2 * * 1-5\", or \"@daily\"");
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, 1, G_DATE_JANUARY, 2018);
    for (int64_t day_ms = 0; day_ms < until_ms; day_ms += DAY_MS, g_date_add_days(&date, 1)) {
        bool on_day = masks[DAY] >> g_date_get_day(&date) & 1;
        bool on_weekday = masks[WEEKDAY] >> (g_date_get_weekday(&date) % 7) & 1;

        /* If both kinds of day are restricted, either will do. */
        if (!(masks[MONTH] >> g_date_get_month(&date) & 1) ||
            !(any[DAY] || any[WEEKDAY] ? on_day && on_weekday : on_day || on_weekday))
            continue;
        for (int minute = 0; minute < DAY_MINUTES; minute++) {
            int64_t at_ms = day_ms + minute * MINUTE_MS;

            if (masks[HOUR] >> (minute / 60) & masks[MINUTE] >> (minute % 60) & 1 &&
                at_ms >= from_ms && at_ms < until_ms)
                g_array_append_val(times_ms, at_ms);
        }
    }
    return true;
}
