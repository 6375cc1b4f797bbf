/* The first half of the loop: asks for nodes for the pods that they would help. */
#ifndef SIM_AUTOSCALER_SCALE_UP_H
#define SIM_AUTOSCALER_SCALE_UP_H

#include "sim/autoscaler/pool.h"

/* What one loop's first half leaves for the second. */
struct scale_up_report {
    bool pods_are_new;    /* The loop waits for more of them, and so removes no node either. */
    const GArray *wanted; /* Nodes whose room a waiting pod counts on. */
    int64_t again_ms;     /* When it could act although nothing else changes, or NO_END. */
};

struct scale_up *scale_up_create(struct pool *pool);

bool scale_up_has_work(const struct scale_up *own);
struct scale_up_report scale_up_run(struct scale_up *own);

#endif
