#include "traces/input/timestamp.h"

#include <glib.h>
#include <string.h>

#include "traces/input/message.h"

#define DAYS_BEFORE_1970 719163 /* In GDate's count. */

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};

/* Only abbreviations with one meaning: CST, IST and BST each have several. */
static const struct {
    const char *name;
    int hours;
} zones[] = {{"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"CET", 1}, {"CEST", 2},
             {"EET", 2},  {"EEST", 3}, {"JST", 9},  {"KST", 9}, {"EST", -5},
             {"EDT", -4}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}};

struct date_part {
    int value;
    int digits; /* 0 for a month's name. */
};

static void skip(const char **at, const char *characters)
{
    *at += strspn(*at, characters);
}

static bool take(const char **at, const char *word)
{
    size_t length = strlen(word);

    if (g_ascii_strncasecmp(*at, word, length) != 0 ||
        (g_ascii_isalpha(*word) && g_ascii_isalpha((*at)[length])))
        return false;
    *at += length;
    return true;
}

static int take_digits(const char **at, int most, int *value)
{
    int digits = 0;

    for (*value = 0; digits < most && g_ascii_isdigit(**at); digits++)
        *value = *value * 10 + *(*at)++ - '0';
    return digits;
}

/* The position, from 1, of a name or its first three letters or more; 0 if it is none. */
static int take_name(const char **at, const char *const *names)
{
    size_t length = 0;

    while (g_ascii_isalpha((*at)[length]))
        length++;
    for (int i = 0; length >= 3 && names[i]; i++) {
        if (g_ascii_strncasecmp(*at, names[i], length) == 0) {
            *at += length;
            return i + 1;
        }
    }
    return 0;
}

static int64_t date_ms(int year, int month, int day)
{
    GDate date;

    if (month > 12 || day > 31 ||
        !g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year))
        return NO_TIMESTAMP;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    return ((int64_t)g_date_get_julian(&date) - DAYS_BEFORE_1970) * DAY_MS;
}

static bool take_date(const char **at, struct timestamp *out)
{
    struct date_part parts[3];
    bool dotted = false;

    take_name(at, weekdays);
    for (size_t i = 0; i < 3; i++) {
        dotted |= **at == '.';
        skip(at, i ? "-/., " : ", ");
        parts[i].digits = take_digits(at, 4, &parts[i].value);
        if (g_ascii_isdigit(**at))
            return false;
        if (!parts[i].digits)
            parts[i].value = take_name(at, months);
    }
    if (parts[0].digits == 4) {
        out->day_first_ms = out->month_first_ms =
            date_ms(parts[0].value, parts[1].value, parts[2].value);
        return parts[2].digits != 0;
    }
    out->day_first_ms = date_ms(parts[2].value, parts[1].value, parts[0].value);
    out->month_first_ms = date_ms(parts[2].value, parts[0].value, parts[1].value);
    if (!parts[0].digits)
        out->day_first_ms = out->month_first_ms;
    else if (!parts[1].digits || dotted)
        out->month_first_ms = out->day_first_ms;
    return parts[2].digits == 4; /* With a short year, 03/04/05 has three readings. */
}

static bool take_time_of_day(const char **at, int64_t *ms)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    int fraction = 0; /* In tenths of a millisecond. */

    if (!take_digits(at, 2, &hour) || !take(at, ":") || take_digits(at, 2, &minute) != 2 ||
        (take(at, ":") && take_digits(at, 2, &second) != 2))
        return false;
    if (take(at, ".") || take(at, ",")) {
        for (int digits = take_digits(at, 4, &fraction); digits < 4; digits++)
            fraction *= 10;
        skip(at, "0123456789");
    }
    skip(at, " ");
    take(at, "\u202F"); /* The narrow space that newer locales put before AM and PM. */

    bool afternoon = take(at, "PM");

    if (afternoon || take(at, "AM")) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + 12 * afternoon;
    }
    *ms = (hour * 60 + minute) * MINUTE_MS + second * INT64_C(1000) + (fraction + 5) / 10;
    return hour < 24 && minute < 60 && second <= 60;
}

static bool take_zone_name(const char **at, int *minutes)
{
    skip(at, " ");
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        if (take(at, zones[i].name)) {
            *minutes = zones[i].hours * 60;
            return true;
        }
    }
    return false;
}

/* A name, an offset, "UTC+2", or Go's "+0000 UTC". */
static bool take_zone(const char **at, int *minutes, bool *found)
{
    int hour = 0;
    int minute = 0;

    *found = take_zone_name(at, minutes);
    if (*minutes || (**at != '+' && **at != '-'))
        return true;

    int sign = *(*at)++ == '-' ? -1 : 1;

    if (!take_digits(at, 2, &hour))
        return false;
    take(at, ":");
    if (take_digits(at, 2, &minute) == 1)
        return false;
    take_zone_name(at, minutes);
    *minutes = sign * (hour * 60 + minute);
    *found = true;
    return hour <= 14 && minute < 60;
}

static bool parse_date_then_time(const char *text, struct timestamp *out)
{
    int64_t time_ms = 0;
    int zone_minutes = 0;

    if (!take_date(&text, out))
        return false;

    const char *after_date = text;

    skip(&text, "Tt, _@");
    if (*after_date && (text == after_date || !take_time_of_day(&text, &time_ms)))
        return false;
    if (!take_zone(&text, &zone_minutes, &out->has_zone) || *text)
        return false;
    out->zone_minutes = zone_minutes;
    time_ms -= zone_minutes * MINUTE_MS;
    if (out->day_first_ms != NO_TIMESTAMP)
        out->day_first_ms += time_ms;
    if (out->month_first_ms != NO_TIMESTAMP)
        out->month_first_ms += time_ms;
    return out->day_first_ms != NO_TIMESTAMP || out->month_first_ms != NO_TIMESTAMP;
}

/* 20260301T143000Z. */
static struct phrase with_separators(const char *text)
{
    if (strspn(text, "0123456789") != 8 || text[8] != 'T' || strspn(text + 9, "0123456789") != 6)
        return (struct phrase){""};
    return phrase_printf("%.4s-%.2s-%.5s:%.2s:%s", text, text + 4, text + 6, text + 11, text + 13);
}

/* As date(1) prints it: Sun Mar  1 14:30:00 UTC 2026. */
static struct phrase with_year_before_time(const char *text)
{
    const char *year = strrchr(text, ' ');
    const char *time = strchr(text, ':');

    if (!year || !time || year < time || strlen(year) != 5)
        return (struct phrase){""};
    while (time > text && *time != ' ')
        time--;
    return phrase_printf("%.*s%s%.*s", (int)(time - text), text, year, (int)(year - time), time);
}

bool timestamp_parse(const char *text, struct timestamp *out)
{
    return parse_date_then_time(text, out) ||
           parse_date_then_time(with_separators(text).text, out) ||
           parse_date_then_time(with_year_before_time(text).text, out);
}
