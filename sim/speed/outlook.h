/* What can be said of a pod's speed before it has a place. */
#ifndef SIM_SPEED_OUTLOOK_H
#define SIM_SPEED_OUTLOOK_H

#include "sim/speed/speeds.h"

#define SLOWS_OTHERS 0.0

/* The lowest rate of a shape on any device that it could get; INFINITY if it asks for none. On a
 * shared device that could be overloaded there is no telling, and the answer is SLOWS_OTHERS. */
double outlook_least_rate(struct speeds *speeds, uint32_t shape);

#endif
