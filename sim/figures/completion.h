/* How long the finished pods took, from their arrival and against their durations. */
#ifndef SIM_FIGURES_COMPLETION_H
#define SIM_FIGURES_COMPLETION_H

#include "sim/figures/outcomes.h"

struct completion_figures completion_measure(const struct outcomes *outcomes);

#endif
