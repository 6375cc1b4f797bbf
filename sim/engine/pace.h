/* The rate at which a bound pod works. */
#ifndef SIM_ENGINE_PACE_H
#define SIM_ENGINE_PACE_H

#include "sim/engine/state.h"

/* From now on it works at this rate, and its end moves. See struct pace. */
void pod_set_rate(struct engine *engine, struct pod_record *pod, double rate, double rate_alone);

#endif
