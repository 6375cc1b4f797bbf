/* `replica-aware` is `best-fit`, except where devices are time-sliced. Where none is, a plan of
 * both replays only `best-fit`, and gives the other the same runs under its own name. */
#ifndef BENCH_PLAN_SAME_POLICY_H
#define BENCH_PLAN_SAME_POLICY_H

#include "bench/plan/spec.h"

/* Has `policy` the same target as `original`, and would it replay every trial exactly alike? */
bool policy_repeats(const struct plan_spec *spec, guint policy, guint original);

/* The copy shares what the runs point to, so `set` must outlast its use. */
struct run_set *run_set_renamed(const struct run_set *set, const char *policy);

#endif
