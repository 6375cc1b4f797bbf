/* Looks for the cheapest counts whose trials pass. docs/planning.md tells how. */
#ifndef BENCH_PLAN_SEARCH_H
#define BENCH_PLAN_SEARCH_H

#include "bench/plan/trials.h"

struct answer {
    struct trials *trials;
    int64_t spare;
    bool is_found;
    struct counts counts;                       /* If none is found, those that say best why. */
    const struct trial *hardest;                /* Of those counts, with the spare nodes down. */
    const struct trial *one_fewer[MOST_VARIED]; /* NULL where a group is at its least. */
    int64_t radius;                             /* All cheaper counts this near were tried. */
    bool is_exhaustive;                         /* That is all of them. */
    int64_t fails_above; /* The most nodes near by that were seen to fail, if more than these. */
};

/* `cheap_trials` is how many to spend on looking around. */
struct answer search_counts(struct trials *trials, int64_t spare, unsigned cheap_trials);

bool is_cheaper(const struct brief *brief, struct counts a, struct counts b);

#endif
