#include "traces/pods/disguised_dates.h"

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

/* The dates that cannot be read rightly, and the cure; or NULL. */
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

bool disguised_dates_settle(struct trace *trace, struct location at, GError **error)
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
