/* The scenario's `expect` lines: "[POLICY:] FIGURE COMPARISON VALUE". */
#ifndef BENCH_GATE_EXPECTATION_H
#define BENCH_GATE_EXPECTATION_H

#include "bench/study/run_set.h"
#include "traces/model/node.h"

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
    bool has_warmup; /* Of the scenario. */
};

static inline const struct expectation *expectation_at(const GArray *expectations, guint index)
{
    return &g_array_index(expectations, struct expectation, index);
}

/* An array of them, which the scenario owns. A line about a policy that --policy has
 * set aside is left out, with a warning. */
GArray *expectations_read(const struct scenario *scenario, GError **error);

/* Refuse a line about a figure that none of these runs has, such as a team without pods. */
bool expectations_verify(const GArray *expectations, const struct run_set *set, GError **error);

bool expectation_applies(const struct expectation *expectation, const char *policy);

/* Its key is "*", so it holds for each resource, team or size. */
bool expectation_is_for_each(const struct expectation *expectation);

/* Refuse a line on the price of a cluster whose `group` has none. */
bool expectations_need_no_price(const GArray *expectations, const struct loader *loader,
                                const struct node_group *group, GError **error);

/* A number in a figure's unit: a time, a share or percentage, or true or false. */
bool amount_read(struct field field, enum unit unit, double *out, GError **error);

#endif
