/* Kubernetes: the node as kube-scheduler picks it, and the devices as DRA or the plugin does. */
#include "policies/builtin/builtin.h"
#include "policies/kube/device_plugin.h"
#include "policies/kube/dra.h"
#include "policies/kube/failed_scheduling.h"
#include "policies/kube/node_choice.h"

static void *create_default(struct mig_context *context)
{
    return node_choice_create(context, mig_kube_default_profile());
}

static void *create_configured(struct mig_context *context)
{
    return context->kube.profile ? node_choice_create(context, context->kube.profile)
                                 : create_default(context);
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    const struct mig_plugin_config *plugin =
        mig_node_spec(context->cluster, decision->node)->plugin;

    if (dra_serves(context->cluster, pod->request, decision->node))
        return dra_allocate(context, pod, decision);
    return device_plugin_allocate(context, pod, decision,
                                  plugin && plugin->packed && !context->kube.old_device_plugin);
}

const struct mig_policy policy_kube_default = {
    .abi = MIG_POLICY_ABI,
    .name = "kube-default",
    .summary = "Kubernetes as shipped, with NVIDIA's device plugin or DRA driver",
    .create = create_default,
    .destroy = builtin_destroy,
    .place = node_choice_place,
    .allocate = allocate,
    .observe = node_choice_observe,
    .explain = failed_scheduling_text,
};

const struct mig_policy policy_kube_scheduler = {
    .abi = MIG_POLICY_ABI,
    .name = "kube-scheduler",
    .summary = "The same under the scenario's scheduler_config",
    .create = create_configured,
    .destroy = builtin_destroy,
    .place = node_choice_place,
    .allocate = allocate,
    .observe = node_choice_observe,
    .explain = failed_scheduling_text,
};

/* The device plugin's allocation alone, to pair with any placement. */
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
