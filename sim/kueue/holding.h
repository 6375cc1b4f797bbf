/* How a workload joins its queue, takes quota, and gives it up. */
#ifndef SIM_KUEUE_HOLDING_H
#define SIM_KUEUE_HOLDING_H

#include "sim/kueue/state.h"

void workload_start_waiting(struct kueue_workload *workload);
void workload_stop_waiting(struct kueue_workload *workload);

/* Its usage and flavors have been filled in. */
void workload_take_quota(struct kueue_workload *workload, int64_t admitted_ms);
void workload_release_quota(struct kueue_workload *workload);

/* To change an admitted workload's usage, count it out with a `sign` of -1, and then in with 1. */
void workload_count_usage(const struct kueue_workload *workload, int sign);

#endif
