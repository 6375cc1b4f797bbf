/* The time over which the GPU figures are averaged. docs/results.md defines it. */
#ifndef SIM_WINDOW_H
#define SIM_WINDOW_H

#include "sim/history.h"
#include "sim/result.h"

/* Set the result's `window_ms` and `strays` before the run. An end of NO_END is the run's. */
void window_find(const struct history *history, struct run_result *result);

#endif
