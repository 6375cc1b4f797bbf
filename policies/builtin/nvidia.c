/* The NVIDIA device plugin's allocation alone, to pair with any placement. */
#include "policies/builtin/builtin.h"
#include "policies/kube/device_plugin.h"

static bool allocate_distributed(struct mig_context *context, const struct mig_pod *pod,
                                 struct mig_decision *decision)
{
    return device_plugin_allocate(context, pod, decision, false);
}

static bool allocate_packed(struct mig_context *context, const struct mig_pod *pod,
                            struct mig_decision *decision)
{
    return device_plugin_allocate(context, pod, decision, true);
}

const struct mig_policy policy_nvidia_distributed = {
    .abi = MIG_POLICY_ABI,
    .name = "nvidia-distributed",
    .summary = "Allocation only: the device plugin's default, least loaded replicas first",
    .allocate = allocate_distributed,
};

const struct mig_policy policy_nvidia_packed = {
    .abi = MIG_POLICY_ABI,
    .name = "nvidia-packed",
    .summary = "Allocation only: the device plugin's packed policy, most loaded first",
    .allocate = allocate_packed,
};
