/* Plain numbers, words and Kubernetes quantities. */
#include "traces/input/field.h"

#include <inttypes.h>
#include <string.h>

#include "traces/input/decimal.h"
#include "traces/input/nearest.h"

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
    return FIELD_FAIL(
        field, error,
        phrase_printf("a whole number from %" PRId64 " to %" PRId64, least, most).text);
}

bool field_real(struct field field, double least, double most, double *out, GError **error)
{
    struct decimal number;
    const char *end = decimal_scan(field.text, &number);

    *out = g_ascii_strtod(field.text, NULL);
    if (end && !*end && *out >= least && *out <= most)
        return true;
    return FIELD_FAIL(field, error, phrase_printf("a number from %g to %g", least, most).text);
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
