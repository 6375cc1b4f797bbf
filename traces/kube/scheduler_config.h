/* A KubeSchedulerConfiguration, and the scenario's `versions`. */
#ifndef TRACES_KUBE_SCHEDULER_CONFIG_H
#define TRACES_KUBE_SCHEDULER_CONFIG_H

#include "migpolicy/kubernetes.h"
#include "traces/loader.h"

/* Either value may be NULL. Call it after the workload has been read, to be warned of requests that
 * a bin-packing config leaves unscored. */
bool kube_settings_read(struct loader *loader, const struct value *config,
                        const struct value *versions, struct mig_kube_settings *out,
                        GError **error);

#endif
