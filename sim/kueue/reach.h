/* A quick bound on what a workload could get of a pair, by fitting or by preempting. It spares the
 * search for victims where that must fail. */
#ifndef SIM_KUEUE_REACH_H
#define SIM_KUEUE_REACH_H

#include "sim/kueue/state.h"

struct reach *reach_create(struct kueue *kueue); /* In its arena. */

/* A request for more than this finds no victims, alone or with other pairs. The bound holds too for
 * every workload that this one outranks in its queue. Nothing may be booked or tried meanwhile. */
int64_t reach_of(struct reach *reach, const struct cluster_queue *queue,
                 const struct kueue_workload *workload, uint32_t pair);

/* Whether, while the queue's own workloads stay, its reach gains no more than what is available. */
bool reach_follows_available(const struct reach *reach, const struct cluster_queue *queue);

#endif
