#include "traces/input/field.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#include "traces/input/nearest.h"
#include "traces/input/timestamp.h"

/* Decimal numbers are held exactly, so that 0.1 s is 100 ms on every machine. */
struct decimal {
    uint64_t digits;
    int exponent;
    bool negative;
    bool cut_short; /* Digits beyond the 18th were not all 0. */
};

enum rounding {
    ROUND_DOWN,
    ROUND_NEAREST,
    ROUND_UP,
    ROUND_NEVER, /* Fail unless the result is whole. */
};

#define MOST_DIGITS UINT64_C(100000000000000000)
#define HUGE_EXPONENT 100000
#define POWERS_IN_128_BITS 38

__extension__ typedef unsigned __int128 uint128;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *scan_exponent(const char *text, struct decimal *number)
{
    const char *at = text + 1;
    int exponent = 0;

    if (*text != 'e' && *text != 'E')
        return text;

    bool negative = *at == '-';

    at += negative || *at == '+';
    if (!is_digit(*at))
        return text; /* The E is a suffix. */
    for (; is_digit(*at); at++)
        exponent = exponent < HUGE_EXPONENT ? exponent * 10 + (*at - '0') : exponent;
    number->exponent += negative ? -exponent : exponent;
    return at;
}

/* Read a number such as "-1.5e3" from the start of `text`; return its end, or NULL. */
static const char *decimal_scan(const char *text, struct decimal *out)
{
    struct decimal number = {.negative = *text == '-'};
    bool any_digit = false;
    bool in_fraction = false;

    for (text += number.negative || *text == '+';; text++) {
        if (*text == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (!is_digit(*text))
            break;
        any_digit = true;
        if (number.digits < MOST_DIGITS) {
            number.digits = number.digits * 10 + (uint64_t)(*text - '0');
            number.exponent -= in_fraction;
        } else {
            number.cut_short |= *text != '0';
            number.exponent += !in_fraction;
        }
    }
    text = scan_exponent(text, &number);
    number.negative &= number.digits != 0;
    *out = number;
    return any_digit ? text : NULL;
}

/* The number's magnitude times `factor`; false if that is above `limit`. */
static bool decimal_scale(struct decimal number, uint64_t factor, enum rounding rounding,
                          int64_t limit, int64_t *out)
{
    uint128 value = (uint128)number.digits * factor;
    bool inexact = number.cut_short;
    bool half_or_more = false;

    for (int i = 0; i < number.exponent && value && value <= (uint128)limit; i++)
        value *= 10;
    if (number.exponent < -POWERS_IN_128_BITS) {
        inexact = value != 0;
        value = 0;
    } else if (number.exponent < 0) {
        uint128 divisor = 1;

        for (int i = 0; i > number.exponent; i--)
            divisor *= 10;

        uint128 quotient = value / divisor;
        uint128 remainder = value - quotient * divisor;

        inexact |= remainder != 0;
        half_or_more = remainder >= divisor - remainder;
        value = quotient;
    }
    value += (rounding == ROUND_UP && inexact) || (rounding == ROUND_NEAREST && half_or_more);
    if (value > (uint128)limit || (rounding == ROUND_NEVER && inexact))
        return false;
    *out = (int64_t)value;
    return true;
}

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

void field_set_error(struct field field, GError **error, const char *expected)
{
    if (!error)
        return;
    if (*field.text)
        input_set_error(error, field.at, "%s is \"%s\"; expected %s", SHOWN(field.name),
                        SHOWN(field.text), expected);
    else
        input_set_error(error, field.at, "%s is empty; expected %s", SHOWN(field.name), expected);
}

bool field_integer(struct field field, int64_t least, int64_t most, int64_t *out, GError **error)
{
    struct decimal number;
    const char *end = decimal_scan(field.text, &number);
    int64_t value = 0;

    if (end && !*end && decimal_scale(number, 1, ROUND_NEVER, INT64_MAX, &value)) {
        *out = number.negative ? -value : value;
        if (*out >= least && *out <= most)
            return true;
    }
    return FIELD_FAIL(field, error,
                      FORMATTED("a whole number from %" PRId64 " to %" PRId64, least, most));
}

bool field_real(struct field field, double least, double most, double *out, GError **error)
{
    struct decimal number;
    const char *end = decimal_scan(field.text, &number);

    *out = g_ascii_strtod(field.text, NULL);
    if (end && !*end && *out >= least && *out <= most)
        return true;
    return FIELD_FAIL(field, error, FORMATTED("a number from %g to %g", least, most));
}

static bool find_word(const char *text, const char *const *words, unsigned *out)
{
    for (*out = 0; words[*out]; ++*out)
        if (g_ascii_strcasecmp(text, words[*out]) == 0)
            return true;
    return false;
}

bool field_boolean(struct field field, bool *out, GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", NULL};
    unsigned index = 0;

    if (!find_word(field.text, words, &index))
        return FIELD_FAIL(field, error, "true or false");
    *out = index % 2;
    return true;
}

bool field_choice(struct field field, const char *const *choices, unsigned *out, GError **error)
{
    if (find_word(field.text, choices, out))
        return true;
    return error && INPUT_FAIL(error, field.at, "%s is \"%s\".%s", SHOWN(field.name),
                               SHOWN(field.text), nearest_of(field.text, choices).text);
}

/* Letter case matters only where it must: m is a thousandth and M a million. */
static bool apply_suffix(const char *suffix, struct decimal *number, uint64_t *factor)
{
    static const char prefixes[] = "KMGTPE";
    static const char fractions[] = "mun";

    while (*suffix == ' ')
        suffix++;
    if (!*suffix)
        return true;

    const char *fraction = strchr(fractions, *suffix);
    const char *prefix = strchr(prefixes, g_ascii_toupper(*suffix));

    if (fraction && !suffix[1]) {
        number->exponent -= 3 * (int)(fraction - fractions + 1);
        return true;
    }
    if (!prefix)
        return false;

    int step = (int)(prefix - prefixes + 1);
    bool binary = g_ascii_tolower(suffix[1]) == 'i';
    const char *rest = suffix + 1 + binary;

    if (binary)
        *factor = UINT64_C(1) << (10 * step);
    else
        number->exponent += 3 * step;
    return !*rest || (binary && g_ascii_strcasecmp(rest, "B") == 0);
}

static bool read_quantity(const char *text, int decimals, enum rounding rounding, int64_t *out)
{
    struct decimal number;
    uint64_t factor = 1;
    const char *suffix = decimal_scan(text, &number);

    if (!suffix || number.negative || !apply_suffix(suffix, &number, &factor))
        return false;
    number.exponent += decimals;
    if (!decimal_scale(number, factor, rounding, QUANTITY_LIMIT, out))
        return false;
    *out = MAX(*out, number.digits != 0);
    return true;
}

bool field_quantity(struct field field, int64_t *out, GError **error)
{
    return read_quantity(field.text, 0, ROUND_UP, out) ||
           FIELD_FAIL(field, error,
                      "a Kubernetes quantity from 0 to 1Pi, such as 512Mi, 8Gi or 8G");
}

bool field_cpu_milli(struct field field, int64_t *out, GError **error)
{
    return read_quantity(field.text, 3, ROUND_UP, out) ||
           FIELD_FAIL(field, error, "a number of CPUs, 0 or more, such as 4, 0.5 or 500m");
}

bool field_millionths(struct field field, int64_t *out, GError **error)
{
    return read_quantity(field.text, 6, ROUND_DOWN, out) ||
           FIELD_FAIL(field, error, "a number of devices, or a share of one GPU such as 0.5");
}

bool text_contains_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(text, *parts))
            return true;
    return false;
}

char *text_cut(char *text, const char *separators)
{
    char *rest = strpbrk(text, separators);

    if (rest)
        *rest++ = '\0';
    return rest;
}

int compare_int64(const void *a, const void *b)
{
    return THREE_WAY(*(const int64_t *)a, *(const int64_t *)b);
}
