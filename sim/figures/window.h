/* The time over which the GPU figures are averaged. docs/results.md defines it. */
#ifndef SIM_FIGURES_WINDOW_H
#define SIM_FIGURES_WINDOW_H

#include "sim/figures/outcomes.h"

/* Set the result's `window_ms` and `strays` before the run. An end of NO_END is the run's. Fails if
 * the warm-up would leave no pod. */
bool window_find(const struct outcomes *outcomes, struct run_result *result, GError **error);

#endif
