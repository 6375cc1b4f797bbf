/* What cut pods short, and what that cost. */
#ifndef SIM_FIGURES_DISRUPTION_H
#define SIM_FIGURES_DISRUPTION_H

#include "sim/engine/seams.h"

/* Its state is the result's struct disruption. */
extern const struct observer disruption_observer;

#endif
