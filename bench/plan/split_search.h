/* The search for the split of today's total that meets the target with the smallest change. */
#ifndef BENCH_PLAN_SPLIT_SEARCH_H
#define BENCH_PLAN_SPLIT_SEARCH_H

#include "bench/plan/split_trials.h"

struct split_choice {
    const struct split_trial *trial; /* The one that comes nearest, if none passes. */
    bool is_exhaustive; /* Every smaller change misses; or, if it misses, every split. */
};

/* `budget` is how many more trials it may spend where the quick search leaves doubt. */
struct split_choice split_search(struct split_trials *trials, unsigned budget);

#endif
