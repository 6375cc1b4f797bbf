/* A KubeSchedulerConfiguration, and the scenario's `versions`. */
#ifndef TRACES_KUBE_SCHEDULER_CONFIG_H
#define TRACES_KUBE_SCHEDULER_CONFIG_H

#include "migpolicy/kubernetes.h"
#include "traces/loader/loader.h"

struct scheduler_config {
    struct mig_kube_settings settings; /* Its profile is for the pods that name no other. */
    const char **names;                /* Of all profiles. */
    struct mig_kube_profile *profiles;
    size_t profile_count;
};

/* From the scenario's `scheduler_config` and `versions`. Call it after the workload has been read.
 * What migsim does not model is refused only if the config `is_used`. */
bool scheduler_config_read(struct loader *loader, bool is_used, struct scheduler_config *out,
                           GError **error);

/* The index of the profile that a pod's schedulerName picks, plus one; 0 for the default. */
size_t scheduler_config_profile(const struct scheduler_config *config, const char *name);

#endif
