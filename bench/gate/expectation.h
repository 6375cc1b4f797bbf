/* The scenario's `expect` lines: "[POLICY:] FIGURE COMPARISON VALUE". */
#ifndef BENCH_GATE_EXPECTATION_H
#define BENCH_GATE_EXPECTATION_H

#include "bench/point.h"

enum comparison_outcome {
    IS_BELOW = 1 << 0,
    IS_EQUAL = 1 << 1,
    IS_ABOVE = 1 << 2,
};

struct expectation {
    const char *text; /* Without its policy. */
    struct location at;
    const char *policy; /* Interned; NULL for all. */
    struct figure figure;
    unsigned accepted; /* A mask of outcomes. */
    double bound;
};

/* An array of them, which lasts as long as the scenario. A line about a policy that --policy has
 * set aside is left out, with a warning. */
GArray *expectations_read(const struct scenario *scenario, GError **error);

/* Refuse a line about a figure that none of these runs has, such as a resource without pods. */
bool expectations_verify(const GArray *expectations, const struct point *point, GError **error);

bool expectation_applies(const struct expectation *expectation, const char *policy);

/* A line is met only if it holds for every seed. */
struct judgement {
    bool met;
    bool wants_fewer_nodes; /* It is missed, and more nodes would take it further off. */
    double value;           /* Of the seed that does worst. */
    struct phrase found;
};

struct judgement expectation_judge(const struct expectation *expectation, const struct point *point,
                                   guint policy);

/* A number in a figure's unit: a time, a share or percentage, or true or false. */
bool amount_read(struct field field, enum unit unit, double *out, GError **error);

#endif
