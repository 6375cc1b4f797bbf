/* HAMi's defaults: pack the nodes, and spread over a node's GPUs. */
#include "policies/builtin/builtin.h"
#include "policies/node_ranking.h"

static struct rank rank_fullest(void *data, uint32_t node)
{
    const struct mig_node_status *status = mig_node_status(data, node);

    return (struct rank){.first = -node_fullness(status),
                         .offers = status->available | BIT(MIG_SHARE_OF_GPU)};
}

static void *create(struct mig_context *context)
{
    return node_ranking_create(context->cluster, rank_fullest, (void *)context->cluster);
}

static bool starts_high(const struct mig_model *model, unsigned profile)
{
    return profile != MIG_WHOLE_GPU && (model->profiles[profile].compute_slices == 1 ||
                                        model->profiles[profile].compute_slices == 3);
}

static size_t pick(struct mig_context *context, const struct mig_decision *so_far,
                   const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    const struct mig_model *model = mig_node_spec(context->cluster, so_far->node)->model;
    size_t best = 0;

    (void)nth_replica;
    for (size_t i = 1; i < count; i++)
        if (options[i].device.gpu == options[best].device.gpu
                ? starts_high(model, options[i].device.profile)
                : options[i].gpu_held_units < options[best].gpu_held_units)
            best = i;
    return best;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    return mig_allocate_by_picks(context, pod, decision, pick);
}

const struct mig_policy policy_hami = {
    .abi = MIG_POLICY_ABI,
    .name = "hami",
    .summary = "HAMi: the fullest node, its emptiest GPU; 1g and 3g start high, others low",
    .create = create,
    .destroy = node_ranking_destroy_state,
    .place = node_ranking_place,
    .allocate = allocate,
};
