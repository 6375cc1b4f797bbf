/* Preemption that would go round for ever. A family that is in a state in which it has already been
 * at this instant would repeat what it did since. The queues that preempted in between are then
 * held: they preempt no more at this instant, so whoever is admitted next stays. */
#ifndef SIM_KUEUE_LOOPS_H
#define SIM_KUEUE_LOOPS_H

#include "sim/kueue/state.h"

/* Call the first for each eviction of a cycle, and the second when that cycle is over. */
void loops_note_eviction(struct kueue *kueue, const struct cluster_queue *preemptor,
                         const struct kueue_workload *victim);
void loops_check(struct kueue *kueue, struct queue_family *family);

#endif
