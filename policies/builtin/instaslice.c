/* InstaSlice: the emptiest node. Its devices are first-fit's, which is the default. */
#include "policies/builtin/builtin.h"
#include "policies/index/node_ranking.h"

static struct rank rank_emptiest(void *data, uint32_t node)
{
    const struct mig_node_status *status = mig_node_status(data, node);

    return (struct rank){.first = node_fullness(status),
                         .offers = status->available | BIT(MIG_SHARE_OF_GPU)};
}

static void *create(struct mig_context *context)
{
    return node_ranking_create(context, rank_emptiest, (void *)context->cluster);
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    return node_ranking_best(context->state, context, pod, offers_wanted_by(pod), 0);
}

const struct mig_policy policy_instaslice = {
    .abi = MIG_POLICY_ABI,
    .name = "instaslice",
    .summary = "InstaSlice: the emptiest node, its first GPU that fits, the lowest start",
    .create = create,
    .destroy = builtin_destroy,
    .place = place,
};
