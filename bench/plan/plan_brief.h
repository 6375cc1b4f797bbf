/* The brief of a plan of any kind, with the effect of each assumption on its answer. */
#ifndef BENCH_PLAN_PLAN_BRIEF_H
#define BENCH_PLAN_PLAN_BRIEF_H

#include "bench/plan/plan.h"

/* The spec's arena owns the brief. */
struct brief *brief_of_plan(const struct plan *plan);

/* Set `speed_caveat` of a plan of counts whose answer would be dearer with `speed: false`. */
void plan_test_speeds(struct plan *plan);

/* The first expect lines that apply to the policy, for a sentence. */
struct phrase phrase_target(const struct plan_spec *spec, const char *policy);

/* What must be read before the answer, since its target lets the GPU pods wait; or NULL. */
const char *plan_caveat(const struct plan *plan);

#endif
