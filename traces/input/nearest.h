/* Finds the valid name that a mistyped one most resembles. */
#ifndef TRACES_INPUT_NEAREST_H
#define TRACES_INPUT_NEAREST_H

#include "traces/input/message.h"

/* Start as {.typed = text}, offer every valid name, then ask for the hint. */
struct nearest {
    const char *typed;
    const char *name;
    unsigned edits;
    double number_gap;
};

void nearest_offer(struct nearest *nearest, const char *name);

/* ' Did you mean "name"?', or nothing if no name is close. */
struct phrase nearest_hint(const struct nearest *nearest);

/* The hint, if any, and then the whole of a NULL-terminated list. */
struct phrase nearest_of(const char *typed, const char *const *names);

/* Insertions, deletions, replacements and swaps of neighbours, without letter case. */
unsigned edit_distance(const char *a, const char *b);

#endif
