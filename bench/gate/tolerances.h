/* How far a figure may move from its baseline in the wrong direction. */
#ifndef BENCH_GATE_TOLERANCES_H
#define BENCH_GATE_TOLERANCES_H

#include "sim/results/metric.h"
#include "sim/scenario/scenario.h"

/* The larger of the two is allowed. */
struct tolerance {
    double absolute;
    double relative; /* To the baseline. */
};

/* From the scenario's `tolerances`, and then `options`: a NULL-terminated list of [FIGURE=]VALUE,
 * or NULL. Returns an array with one struct tolerance for each of `metrics`. */
GArray *tolerances_read(const struct scenario *scenario, char *const *options, GError **error);

struct phrase phrase_tolerance(enum unit unit, struct tolerance tolerance);

#endif
