/* What would meet a target that no split of today's quota does: more quota, more nodes, or both. */
#ifndef BENCH_PLAN_SPLIT_SHORTAGE_H
#define BENCH_PLAN_SPLIT_SHORTAGE_H

#include "bench/plan/split_trials.h"

/* A trial that passes with as little more as it can find. If it misses, it had plenty of both. */
const struct split_trial *split_find_shortage(struct split_trials *trials);

/* The GPUs that a split adds to today's total quota, and to the cluster. */
double split_added_quota(const struct splits *splits, const struct split *split);
uint64_t split_added_gpus(const struct splits *splits, const struct split *split);

#endif
