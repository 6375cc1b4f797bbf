/* What a caller may assume of a scheduler, so as to spare it attempts that must fail. Nothing is
 * assumed of a plug-in. */
#include "policies/builtin/builtin.h"
#include "policies/scheduling/scheduler.h"

bool mig_scheduler_may_deny(const struct mig_scheduler *scheduler,
                            const struct mig_request *request)
{
    return scheduler_placement_context(scheduler)->distinct && request->device_count > 1 &&
           (request->time_sliced || request->spec.want_count > 1);
}

bool mig_scheduler_minds_trials(const struct mig_scheduler *scheduler,
                                const struct mig_request *request)
{
    return scheduler_placement_context(scheduler)->policy == &policy_least_loss &&
           request->single &&
           !(request->profiles_anywhere[0] & (BIT(MIG_WHOLE_GPU) | BIT(MIG_SHARE_OF_GPU)));
}

/* `fgd` weighs the pod's CPUs in its choice. `least-loss` is missing since it learns from trials.
 */
static enum mig_foresight foresight_of(const struct mig_policy *policy)
{
    static const struct {
        const struct mig_policy *policy;
        enum mig_foresight foresight;
    } known[] = {{&policy_best_fit, MIG_BY_GPUS_ALONE},
                 {&policy_first_fit, MIG_BY_GPUS_ALONE},
                 {&policy_replica_aware, MIG_BY_GPUS_ALONE},
                 {&policy_fgd_best_fit, MIG_BY_GPUS_ALONE},
                 {&policy_fgd_dot_product, MIG_BY_GPUS_ALONE},
                 {&policy_fgd_gpu_packing, MIG_BY_GPUS_ALONE},
                 {&policy_fgd_gpu_clustering, MIG_BY_GPUS_ALONE},
                 {&policy_hami, MIG_BY_GPUS_ALONE},
                 {&policy_instaslice, MIG_BY_GPUS_ALONE},
                 {&policy_mfi, MIG_BY_GPUS_ALONE},
                 {&policy_fgd, MIG_ANY_FREE_GPUS},
                 {&policy_kube_default, MIG_ANY_FREE_GPUS},
                 {&policy_kube_scheduler, MIG_ANY_FREE_GPUS},
                 {&policy_nvidia_distributed, MIG_ANY_FREE_GPUS},
                 {&policy_nvidia_packed, MIG_ANY_FREE_GPUS},
                 {&policy_random, MIG_ANY_FREE_GPUS},
                 {&policy_fgd_random, MIG_ANY_FREE_GPUS}};

    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].policy == policy)
            return known[i].foresight;
    return MIG_UNFORESEEN;
}

static bool wants_whole_gpus_or_none(const struct mig_request *request)
{
    return !request->device_count ||
           (request->spec.want_count == 1 && request->profiles_anywhere[0] == BIT(MIG_WHOLE_GPU) &&
            !request->time_sliced && !request->detailed && !request->spec.wants->same_gpu);
}

/* Placement has no say in a given node, but it does observe the trial. */
enum mig_foresight mig_scheduler_foresight(const struct mig_scheduler *scheduler,
                                           const struct mig_request *request)
{
    enum mig_foresight foresight = foresight_of(scheduler_allocation_context(scheduler)->policy);

    if (foresight_of(scheduler_placement_context(scheduler)->policy) == MIG_UNFORESEEN ||
        (request->spec.want_count && request->spec.wants->match_count) ||
        (foresight == MIG_ANY_FREE_GPUS && !wants_whole_gpus_or_none(request)))
        return MIG_UNFORESEEN;
    return foresight;
}

/* SplitMix64's state is a counter. A draw below a small bound is repeated once in some 2^60. */
uint64_t mig_scheduler_move_stream(struct mig_scheduler *scheduler, uint64_t distance)
{
    return scheduler_allocation_context(scheduler)->random_state += distance;
}
