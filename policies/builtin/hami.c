/* HAMi's defaults: pack the nodes, and spread over a node's GPUs. */

#include "policies/builtin/builtin.h"
#include "policies/index/node_ranking.h"

#define ANY_POD PROFILE_SLOTS

/* Each profile has its own ranking, since the fullest nodes seldom offer the one wanted. */
struct candidates {
    const struct mig_cluster *cluster;
    uint32_t profiles; /* Nodes that offer none of them are left out. */
    struct node_ranking *ranking;
};

static struct rank rank_fullest(void *data, uint32_t node)
{
    const struct candidates *candidates = data;
    const struct mig_node_status *status = mig_node_status(candidates->cluster, node);
    uint32_t offers = candidates->profiles == UINT32_MAX ? status->available | BIT(MIG_SHARE_OF_GPU)
                                                         : status->available & candidates->profiles;

    return offers ? (struct rank){.first = -node_fullness(status), .offers = offers}
                  : (struct rank){0};
}

static void *create(struct mig_context *context)
{
    return POOL_NEW(&context->pool, struct candidates, ANY_POD + 1);
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    uint32_t profiles = offers_wanted_by(pod);
    bool is_one = count_bits(profiles) == 1;
    struct candidates *candidates =
        (struct candidates *)context->state + (is_one ? lowest_bit(profiles) : ANY_POD);

    if (!candidates->ranking)
        *candidates = (struct candidates){context->cluster, is_one ? profiles : UINT32_MAX,
                                          node_ranking_create(context, rank_fullest, candidates)};
    return candidates->ranking ? node_ranking_best(candidates->ranking, context, pod, profiles, 0)
                               : MIG_NO_NODE;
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
    .destroy = builtin_destroy,
    .place = place,
    .allocate = allocate,
};
