/* The fill-up experiment of the FGD paper. It has no clock and no queue: each pod is offered once,
 * and none ever leaves. */
#ifndef SIM_FILL_FILL_H
#define SIM_FILL_FILL_H

#include "sim/figures/outcomes.h"

/* Offer `outcomes->pods`, fill in the outcomes, and set the result's GPU figures and curve. */
bool fill_run(struct outcomes *outcomes, struct run_result *result, GError **error);

#endif
