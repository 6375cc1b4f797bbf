/* What a decision means for the pod that receives it. */
#include <string.h>

#include "policies/cluster/cluster.h"

uint32_t mig_distinct_devices(const struct mig_decision *decision)
{
    uint16_t seen[MIG_MAX_GPUS_PER_NODE]; /* Masks of start slices. */
    uint32_t distinct = 0;

    if (decision->device_count < 2)
        return decision->device_count;
    memset(seen, 0, sizeof seen);
    for (uint32_t i = 0; i < decision->device_count; i++) {
        struct mig_device device = decision->devices[i];

        distinct += !(seen[device.gpu] & BIT(device.start));
        seen[device.gpu] |= (uint16_t)BIT(device.start);
    }
    return distinct;
}

/* A want's devices go to its containers in the order of the decision. */
static bool repeats_in_a_container(const struct mig_want *wanted, size_t want,
                                   const struct mig_decision *decision)
{
    const struct mig_want_details *details = wanted->details;
    size_t containers = details ? details->container_count : 0;
    uint16_t seen[MIG_MAX_GPUS_PER_NODE] = {0};
    size_t container = 0;
    uint32_t given = 0;

    for (uint32_t i = 0; i < decision->device_count; i++) {
        struct mig_device device = decision->devices[i];

        if (device.want != want)
            continue;
        if (seen[device.gpu] & BIT(device.start))
            return true;
        seen[device.gpu] |= (uint16_t)BIT(device.start);
        if (container < containers && ++given == details->containers[container]) {
            memset(seen, 0, sizeof seen);
            container++;
            given = 0;
        }
    }
    return false;
}

bool mig_short_of_devices(const struct mig_request *request, const struct mig_decision *decision)
{
    for (size_t i = 0; request->time_sliced && i < request->spec.want_count; i++) {
        const struct mig_want *want = &request->spec.wants[i];

        if (want->count > 1 && !want->one_per_container &&
            repeats_in_a_container(want, i, decision))
            return true;
    }
    return false;
}

unsigned mig_device_profile(const struct mig_cluster *cluster, uint32_t node,
                            struct mig_device device)
{
    if (device.profile != MIG_WHOLE_GPU || !gpus_of_node(cluster, node)[device.gpu].status.dynamic)
        return device.profile;

    const struct mig_model *model = cluster->specs[node].model;
    int largest = mig_model_needs_reset(model) ? mig_model_largest_profile(model) : -1;

    return largest < 0 ? MIG_WHOLE_GPU : (unsigned)largest;
}

bool mig_admission_refuses(const struct mig_cluster *cluster, const struct mig_pod *pod,
                           const struct mig_decision *decision)
{
    if (decision->device_count < 2)
        return false;

    const struct mig_plugin_config *plugin = cluster->specs[decision->node].plugin;
    uint32_t time_sliced = type_of_node(cluster, decision->node)->time_sliced;
    uint32_t wants_with_a_replica = 0;

    for (uint32_t i = 0; plugin && plugin->refuse_several_replicas && i < decision->device_count;
         i++) {
        struct mig_device device = decision->devices[i];

        if (!(time_sliced & BIT(device.profile)) ||
            pod->request->spec.wants[device.want].one_per_container)
            continue;
        if (wants_with_a_replica & BIT(device.want))
            return true;
        wants_with_a_replica |= BIT(device.want);
    }
    return false;
}
