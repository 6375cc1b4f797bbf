/* The quick search for a split. Each replay narrows down what every queue needs, so their number
 * grows with the logarithm of the quota, and not with the queues. It is exact if a team's figures
 * depend on its own quota alone, and only get better with more. */
#ifndef BENCH_PLAN_SPLIT_BRACKETS_H
#define BENCH_PLAN_SPLIT_BRACKETS_H

#include "bench/plan/split_trials.h"

/* The best that it finds with the nodes of `start`, and with as much quota in each pool. */
const struct split_trial *split_bracket(struct split_trials *trials, const struct split *start);

#endif
