/* Counts and pending times, of all pods and by resource, team and size. */
#ifndef SIM_POD_FIGURES_H
#define SIM_POD_FIGURES_H

#include "sim/history.h"
#include "sim/result.h"

/* Set the result's `pods` and `by`. */
void pod_figures_compute(const struct history *history, struct run_result *result);

/* The waits that a loader's histories recorded. */
struct pod_figures pod_figures_recorded(const GPtrArray *intakes);

#endif
