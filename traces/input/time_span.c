/* Lengths of time, read and written. */
#include <string.h>

#include "traces/input/decimal.h"
#include "traces/input/field.h"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

static const struct {
    int64_t ms;
    const char *names[5];
} units[] = {
    {7 * DAY_MS, {"w", "week", "weeks"}},
    {DAY_MS, {"d", "day", "days"}},
    {HOUR_MS, {"h", "hr", "hrs", "hour", "hours"}},
    {MINUTE_MS, {"m", "min", "mins", "minute", "minutes"}},
    {SECOND_MS, {"s", "sec", "secs", "second", "seconds"}},
    {1, {"ms"}},
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

static int64_t unit_ms(const char *word, size_t length)
{
    for (size_t unit = 0; unit < G_N_ELEMENTS(units); unit++)
        for (size_t i = 0; i < G_N_ELEMENTS(units->names) && units[unit].names[i]; i++)
            if (strlen(units[unit].names[i]) == length &&
                g_ascii_strncasecmp(word, units[unit].names[i], length) == 0)
                return units[unit].ms;
    return 0;
}

static bool add_part(struct decimal number, int64_t unit, int64_t *total)
{
    int64_t part = 0;

    if (number.negative ||
        !decimal_scale(number, (uint64_t)unit, ROUND_NEAREST, TIME_LIMIT_MS - *total, &part))
        return false;
    *total += part;
    return true;
}

/* "1h30m": each unit smaller than the one before. */
static bool read_with_units(const char *text, int64_t *total)
{
    for (int64_t previous = INT64_MAX; *text;) {
        struct decimal number;
        const char *end = decimal_scan(text, &number);

        if (!end)
            return false;

        const char *word = skip_spaces(end);

        for (end = word; g_ascii_isalpha(*end);)
            end++;

        int64_t unit = unit_ms(word, (size_t)(end - word));

        if (!unit || unit >= previous || !add_part(number, unit, total))
            return false;
        previous = unit;
        text = skip_spaces(end);
    }
    return true;
}

/* "[DAYS-]HH:MM:SS". Two parts could be hours or minutes, and are refused. */
static bool read_clock(const char *text, int64_t *total)
{
    static const struct {
        int64_t unit;
        char end;
    } parts[] = {{DAY_MS, '-'}, {HOUR_MS, ':'}, {MINUTE_MS, ':'}, {SECOND_MS, '\0'}};

    for (size_t i = strchr(text, '-') ? 0 : 1; i < G_N_ELEMENTS(parts); i++) {
        struct decimal number;
        const char *end = decimal_scan(text, &number);
        int64_t before = *total;

        if (!end || *end != parts[i].end || !add_part(number, parts[i].unit, total) ||
            (i > 1 && *total - before > parts[i - 1].unit))
            return false;
        text = end + 1;
    }
    return true;
}

bool field_time_ms(struct field field, int64_t *out, GError **error)
{
    struct decimal number;
    const char *end = decimal_scan(field.text, &number);

    *out = 0;
    if (end && number.negative)
        return FIELD_FAIL(field, error, "a time that is not negative");
    if (end && (!*end                     ? add_part(number, SECOND_MS, out)
                : strchr(field.text, ':') ? read_clock(field.text, out)
                                          : read_with_units(field.text, out)))
        return true;
    return FIELD_FAIL(field, error,
                      "a time such as 90, 12.5s, 1h30m, 2d or 01:30:00, of at most 1,100 years");
}

void append_seconds(GString *text, int64_t ms)
{
    char digits[32];
    char *at = digits + sizeof digits;
    char *end = at;

    for (int place = 0; place < 4 || ms; place++, ms /= 10) {
        if (place == 3)
            *--at = '.';
        *--at = (char)('0' + ms % 10);
    }
    while (end[-1] == '0')
        end--;
    g_string_append_len(text, at, end - at - (end[-1] == '.'));
}

struct phrase phrase_time(double seconds)
{
    static const struct {
        double below;
        double seconds;
        const char *name;
    } steps[] = {
        {1, 0.001, "ms"}, {120, 1, "s"}, {7200, 60, "min"}, {172800, 3600, "h"}, {0, 86400, "d"}};
    size_t step = 0;

    if (seconds == 0)
        return (struct phrase){"0 s"};
    while (step + 1 < G_N_ELEMENTS(steps) && seconds >= steps[step].below)
        step++;

    double value = seconds / steps[step].seconds;

    return phrase_printf(value < 99.5 ? "%.3g %s" : "%.0f %s", value, steps[step].name);
}
