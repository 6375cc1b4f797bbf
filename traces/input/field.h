/* One piece of text from the user, wherever it came from, read as a number, quantity or time.
 * All readers are exact, ignore the locale, and name the field and its place when they refuse.
 * With a NULL `error` they only test, and the field needs no name. */
#ifndef TRACES_INPUT_FIELD_H
#define TRACES_INPUT_FIELD_H

#include <stdbool.h>
#include <stdint.h>

#include "traces/input/message.h"

#define TIME_LIMIT_MS (INT64_C(1) << 45) /* About 1,100 years. */
#define QUANTITY_LIMIT (INT64_C(1) << 50)

struct field {
    const char *name;
    const char *text;
    struct location at;
};

/* Set the error 'NAME is "TEXT"; expected ...' and yield false. */
#define FIELD_FAIL(field, error, expected) (field_set_error(field, error, expected), false)
void field_set_error(struct field field, GError **error, const char *expected);

bool field_integer(struct field field, int64_t least, int64_t most, int64_t *out, GError **error);
bool field_real(struct field field, double least, double most, double *out, GError **error);
bool field_boolean(struct field field, bool *out, GError **error);

/* The index of the text in a NULL-terminated list, without letter case. */
bool field_choice(struct field field, const char *const *choices, unsigned *out, GError **error);

/* Kubernetes quantities, rounded up as Kubernetes does. */
bool field_quantity(struct field field, int64_t *out, GError **error);
bool field_cpu_milli(struct field field, int64_t *out, GError **error);

/* A quantity in millionths, rounded down but not to 0, so that three thirds fit in one. */
bool field_millionths(struct field field, int64_t *out, GError **error);

/* Seconds, "1h30m" or "01:30:00", to the nearest millisecond. */
bool field_time_ms(struct field field, int64_t *out, GError **error);

/* Append milliseconds as seconds, with no needless digits: "12.5". */
void append_seconds(GString *text, int64_t ms);

/* For people: "250 ms", "42 s", "3.5 min", "2.1 h", "12 d". */
struct phrase phrase_time(double seconds);

/* NULL for an empty text, and for NULL. */
static inline const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

bool text_contains_any(const char *text, const char *const *parts); /* A NULL-terminated list. */

/* End the text at the first of `separators`, and return what follows; NULL if it has none. */
char *text_cut(char *text, const char *separators);

/* -1, 0 or 1, as a function for sorting returns it. */
#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))
/* For sorting an array of int64_t, the smallest first. */
int compare_int64(const void *a, const void *b);

#endif
