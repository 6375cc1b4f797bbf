/* The devices that kubelet and NVIDIA's device plugin give a pod on its node. */
#ifndef POLICIES_KUBE_DEVICE_PLUGIN_H
#define POLICIES_KUBE_DEVICE_PLUGIN_H

#include "migpolicy/policy.h"

bool device_plugin_allocate(struct mig_context *context, const struct mig_pod *pod,
                            struct mig_decision *decision, bool packed);

#endif
