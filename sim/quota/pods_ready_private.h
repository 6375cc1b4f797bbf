/* Kueue's waitForPodsReady: a workload whose pods do not all run in time is evicted, and returns
 * after a back-off. */
#ifndef SIM_QUOTA_PODS_READY_PRIVATE_H
#define SIM_QUOTA_PODS_READY_PRIVATE_H

#include "sim/quota/workload_private.h"

void pods_ready_watch(struct stage *stage);

/* After a change to the workload's state or members. */
void pods_ready_update(struct stage *stage, struct workload *workload);

void pods_ready_note_end(struct stage *stage, struct member *member);

#endif
