/* Looks for the cheapest counts whose trials pass. docs/planning.md describes the search. */
#ifndef BENCH_PLAN_COUNT_SEARCH_H
#define BENCH_PLAN_COUNT_SEARCH_H

#include "bench/plan/trials.h"

struct answer {
    struct trials *trials;
    int64_t spare;
    bool is_found;
    struct counts counts;        /* If none pass, the counts that show best why. */
    const struct trial *hardest; /* The worst trial of `counts`, with spare nodes down. */
    const struct trial *one_fewer[MOST_VARIED]; /* NULL where a group is at its least. */
    int64_t radius;                             /* All cheaper counts this near were tried. */
    bool is_exhaustive;                         /* All cheaper counts were tried. */
    int64_t fails_above; /* A slightly larger count that fails again, or 0. */
};

/* `cheap_trials` is how many trials may be spent on the counts near the answer. */
struct answer search_counts(struct trials *trials, int64_t spare, unsigned cheap_trials);

bool is_cheaper(const struct plan_spec *spec, struct counts a, struct counts b);

#endif
