#include "traces/input/decimal.h"

#include <stddef.h>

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

const char *decimal_scan(const char *text, struct decimal *out)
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

bool decimal_scale(struct decimal number, uint64_t factor, enum rounding rounding, int64_t limit,
                   int64_t *out)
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
