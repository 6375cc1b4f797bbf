/* One cycle of the scheduler, in one family of queues. */
#ifndef SIM_KUEUE_CYCLE_H
#define SIM_KUEUE_CYCLE_H

#include "sim/kueue/state.h"

enum cycle_result {
    CYCLE_DECIDED, /* It has added to the scheduler's decisions. */
    CYCLE_PARKED,
    CYCLE_SCANNING, /* It did neither, and some head will go on from its cursor. */
    CYCLE_RESCANS,  /* It did neither, and every head that had a cursor will start again. */
    CYCLE_IDLE,     /* The next would be the same. */
};

struct cycle *cycle_create(struct kueue *kueue); /* In its arena. */
enum cycle_result cycle_run(struct cycle *cycle, struct queue_family *family, bool admits_one);

#endif
