/* Decimal numbers held exactly, so that 0.1 s is 100 ms on every machine. */
#ifndef TRACES_INPUT_DECIMAL_H
#define TRACES_INPUT_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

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

/* Read a number such as "-1.5e3" from the start of `text`; return its end, or NULL. */
const char *decimal_scan(const char *text, struct decimal *out);

/* The number's magnitude times `factor`; false if that is above `limit`. */
bool decimal_scale(struct decimal number, uint64_t factor, enum rounding rounding, int64_t limit,
                   int64_t *out);

#endif
