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

#endif
