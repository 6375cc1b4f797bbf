/* Several profiles of one kube-scheduler, which share its nodes and its queue. */
#ifndef MIGPOLICY_PROFILES_H
#define MIGPOLICY_PROFILES_H

#include "migpolicy/scheduler.h"

/* Score the pods of a request by this profile, and not by that of the scheduler's settings. It has
 * no effect unless the policy kube-scheduler places them. Call it before the first pod is placed;
 * the profile must outlive the scheduler. */
enum mig_status mig_scheduler_set_profile(struct mig_scheduler *scheduler,
                                          const struct mig_request *request,
                                          const struct mig_kube_profile *profile);

/* Add to a profile, which is the scheduler's own or one given above. `peers` is copied. */
enum mig_status mig_scheduler_set_peer_profile(struct mig_scheduler *scheduler,
                                               const struct mig_kube_profile *profile,
                                               const struct mig_kube_peer_profile *peers);

#endif
