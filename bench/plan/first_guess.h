/* Where a search for the count of one group begins: the fewest nodes that would meet the limits on
 * waits, if all GPUs were one pool and work could be divided at will. Real clusters mostly need a
 * few more, and trials that miss are stopped early, so it pays to come from below. The guess rules
 * out no count. */
#ifndef BENCH_PLAN_FIRST_GUESS_H
#define BENCH_PLAN_FIRST_GUESS_H

#include "bench/plan/trials.h"

#define NO_GUESS 0

/* The GPUs that the pods would hold over time if none waited. It is in the spec's arena, or NULL if
 * the plan can make no guess. */
const struct demand *demand_measure(const struct plan_spec *spec, const GArray *pods);

int64_t guess_count(const struct demand *demand, const struct trials *trials);

#endif
