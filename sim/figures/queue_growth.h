/* Was the queue still growing at the last arrival? Then waits measure the trace's length as much as
 * the cluster. docs/results.md states the rule. */
#ifndef SIM_FIGURES_QUEUE_GROWTH_H
#define SIM_FIGURES_QUEUE_GROWTH_H

#include "sim/figures/outcomes.h"

/* `empty` is the same pods compiled again, with nothing run. */
struct queue_growth queue_growth_judge(const struct outcomes *outcomes,
                                       const struct compiled *empty, struct strays strays);

#endif
