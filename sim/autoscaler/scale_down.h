/* The second half of the loop: finds the nodes that are unneeded, and removes those that have been
 * so for long enough. */
#ifndef SIM_AUTOSCALER_SCALE_DOWN_H
#define SIM_AUTOSCALER_SCALE_DOWN_H

#include "sim/autoscaler/scale_up.h"

/* It watches the engine. */
struct scale_down *scale_down_create(struct pool *pool);

bool scale_down_has_work(const struct scale_down *own);

/* `is_changed` says that something has happened since the last run. Returns when it could act
 * although nothing else changes, or NO_END. */
int64_t scale_down_run(struct scale_down *own, const struct scale_up_report *report,
                       bool is_changed);

#endif
