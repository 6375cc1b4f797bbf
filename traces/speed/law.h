/* How fast a pod runs, where 1 takes its `duration`. docs/speed.md has the evidence. */
#ifndef TRACES_SPEED_LAW_H
#define TRACES_SPEED_LAW_H

#include "traces/model/speed.h"

struct device_kind {
    const struct mig_model *model;
    double speed;     /* Of the model; 0 if that is unknown. */
    unsigned profile; /* Or MIG_WHOLE_GPU. */
};

double compute_share(const struct mig_model *model, unsigned profile);

/* Alone on a device. `demand` is the pod's own, or the default for its request. */
double speed_alone(const struct speed_traits *traits, double demand, struct device_kind device);

/* These two give the factor by which other pods slow it. The sums are over the device's pods,
 * itself included: of `busy`, and of `demand * busy`. */
double factor_taking_turns(double busy_sum);
double factor_side_by_side(double share, double demand, double demand_sum);

#endif
