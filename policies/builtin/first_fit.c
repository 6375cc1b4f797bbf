#include "policies/builtin/builtin.h"

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    return mig_next_fit(context, pod, 0);
}

static size_t pick_first(struct mig_context *context, const struct mig_decision *so_far,
                         const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    (void)context, (void)so_far, (void)options, (void)count, (void)nth_replica;
    return 0;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    return mig_allocate_by_picks(context, pod, decision, pick_first);
}

const struct mig_policy policy_first_fit = {
    .abi = MIG_POLICY_ABI,
    .name = "first-fit",
    .summary = "The first node, its lowest GPU, and the lowest legal start slice",
    .place = place,
    .allocate = allocate,
};
