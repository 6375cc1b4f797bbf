/* What a scheduler may be told in advance. Give it before the first decision. What the arguments
 * point to must outlive the scheduler. */
#ifndef MIGPOLICY_DEMAND_H
#define MIGPOLICY_DEMAND_H

#include "migpolicy/scheduler.h"

struct mig_demand {
    struct mig_pod pod;
    uint64_t count;
};

/* The mix of pods to come, for `policy` alone, or if that is NULL for both stages. `fgd` needs it.
 * `least-loss` learns the mix by itself if it is not told. */
void mig_scheduler_tell_mix(struct mig_scheduler *scheduler, const struct mig_policy *policy,
                            const struct mig_demand *mix, size_t count);

/* The nodes in the order in which the fgd policies break ties, instead of their own. */
void mig_scheduler_tell_order(struct mig_scheduler *scheduler, const uint32_t *nodes);

/* By node: is it given back once it is empty, as an autoscaler's nodes are? `least-loss` then packs
 * so that such nodes empty. Call it before the first decision. */
void mig_scheduler_tell_removable(struct mig_scheduler *scheduler, const bool *is_removable);

#endif
