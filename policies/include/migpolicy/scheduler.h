/* A placement policy and an allocation policy, paired and bound to a cluster. */
#ifndef MIGPOLICY_SCHEDULER_H
#define MIGPOLICY_SCHEDULER_H

#include "migpolicy/policy.h"

struct mig_scheduler;

struct mig_scheduler_spec {
    const struct mig_policy *placement;
    const struct mig_policy *allocation; /* NULL for the same as `placement`. */
    uint64_t seed;
};

/* The cluster and the policies must outlive the scheduler. */
enum mig_status mig_scheduler_create(const struct mig_cluster *cluster,
                                     const struct mig_scheduler_spec *spec,
                                     struct mig_scheduler **out);
void mig_scheduler_destroy(struct mig_scheduler *scheduler); /* Accepts NULL. */

/* Propose a place for the pod; MIG_NO_PLACE if it has to wait. The cluster does not change.
 * `decision->devices` belongs to the scheduler and lasts until the next call. */
enum mig_status mig_scheduler_decide(struct mig_scheduler *scheduler, const struct mig_pod *pod,
                                     struct mig_decision *decision);

/* Is the node one that these policies could use for the pod now? Only a release on that node can
 * turn the answer from no to yes. */
bool mig_scheduler_fits(const struct mig_scheduler *scheduler, const struct mig_pod *pod,
                        uint32_t node);

#endif
