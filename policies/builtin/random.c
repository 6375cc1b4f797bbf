
#include "policies/builtin/builtin.h"
#include "policies/context/context.h"

/* Drawing any node until one fits is as uniform as drawing from the list of those that fit, and
 * much cheaper. */
#define BLIND_DRAWS 16

static void *create(struct mig_context *context)
{
    return POOL_NEW(&context->pool, uint32_t, context->cluster->node_count);
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    uint32_t node_count = mig_node_count(mig_context_cluster(context));
    uint32_t *fitting = mig_context_state(context);
    uint32_t count = 0;
    uint32_t first = mig_next_fit(context, pod, 0);

    /* No draw is spent on a pod that has to wait, so retries do not disturb the stream. */
    if (first == MIG_NO_NODE)
        return MIG_NO_NODE;
    for (int draw = 0; draw < BLIND_DRAWS; draw++) {
        uint32_t node = (uint32_t)mig_random_below(context, node_count);

        if (mig_fits(context, pod, node))
            return node;
    }
    for (uint32_t node = first; node != MIG_NO_NODE; node = mig_next_fit(context, pod, node + 1))
        fitting[count++] = node;
    return fitting[mig_random_below(context, count)];
}

static size_t pick_any_replica(struct mig_context *context, const struct mig_decision *so_far,
                               const struct mig_option *options, size_t count,
                               unsigned *nth_replica)
{
    uint64_t replicas = 0;
    size_t at = 0;

    (void)so_far;
    for (size_t i = 0; i < count; i++)
        replicas += options[i].free_replicas;

    uint64_t draw = mig_random_below(context, replicas);

    while (draw >= options[at].free_replicas)
        draw -= options[at++].free_replicas;
    *nth_replica = (unsigned)draw;
    return at;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    return mig_allocate_by_picks(context, pod, decision, pick_any_replica);
}

const struct mig_policy policy_random = {
    .abi = MIG_POLICY_ABI,
    .name = "random",
    .summary = "Any node that fits, then any of its free devices, replicas or placements",
    .create = create,
    .destroy = builtin_destroy,
    .place = place,
    .allocate = allocate,
};

/* The paper gives a whole pod the lowest GPUs, which are all alike to it. */
const struct mig_policy policy_fgd_random = {
    .abi = MIG_POLICY_ABI,
    .name = "fgd-random",
    .summary = "Its Random, which is the same as random",
    .create = create,
    .destroy = builtin_destroy,
    .place = place,
    .allocate = allocate,
};
