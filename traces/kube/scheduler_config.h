/* A KubeSchedulerConfiguration, and the scenario's `versions`. */
#ifndef TRACES_KUBE_SCHEDULER_CONFIG_H
#define TRACES_KUBE_SCHEDULER_CONFIG_H

#include "migpolicy/profiles.h"
#include "traces/loader/loader.h"

struct scheduler_config {
    struct mig_kube_settings settings; /* Its profile is for the pods that name no other. */
    const char **names;                /* Of all profiles. */
    struct mig_kube_profile *profiles;
    struct mig_kube_peer_profile *peer_profiles; /* One for each of those. */
    size_t profile_count;
};

/* From the scenario's `scheduler_config` and `versions`. Call it after the workload has been read.
 * What migsim does not model is refused only if the config `is_used`. */
bool scheduler_config_read(struct loader *loader, bool is_used, struct scheduler_config *out,
                           GError **error);

/* Give a scheduler that has the profiles what each says of rules among pods. */
enum mig_status scheduler_config_set_peer_profiles(const struct scheduler_config *config,
                                                   struct mig_scheduler *scheduler);

/* The index of the profile that a pod's schedulerName picks, plus one; 0 for the default. */
size_t scheduler_config_profile(const struct scheduler_config *config, const char *name);

#endif
