/* Factors on what a scenario's pods state, to learn how much a result depends on it. */
#ifndef SIM_SCENARIO_FACTORS_H
#define SIM_SCENARIO_FACTORS_H

#include "traces/model/shape.h"

/* With 0, a figure stays as it is. */
struct pod_factors {
    double duration;
    double demand; /* Where a pod states one. Neither this nor `busy` goes above 1. */
    double busy;
};

void factors_apply_to_shapes(struct pod_factors factors, struct shapes *shapes);
void factors_apply_to_pods(struct pod_factors factors, GArray *pods);

#endif
