/* Looks for the cheapest counts whose trials pass. docs/planning.md describes the search. */
#ifndef BENCH_PLAN_COUNT_SEARCH_H
#define BENCH_PLAN_COUNT_SEARCH_H

#include "bench/plan/answer.h"

/* `cheap_trials` is how many trials may be spent on the counts near the answer. `guess` is that of
 * guess_count(). */
struct answer search_counts(struct trials *trials, int64_t spare, int64_t guess,
                            unsigned cheap_trials);

#endif
