/* What a search of node counts has found, for one policy, growth and number of spare nodes. */
#ifndef BENCH_PLAN_ANSWER_H
#define BENCH_PLAN_ANSWER_H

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

/* The trial of the answer's counts with every node up, which is what is paid for. */
static inline const struct trial *answer_trial(const struct answer *answer)
{
    return trial_at(answer->trials, answer->counts);
}

#endif
