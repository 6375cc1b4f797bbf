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
    for (size_t want = 0; want < request->spec.want_count; want++)
        if (request->profiles_anywhere[want] & ~(BIT(MIG_WHOLE_GPU) | BIT(MIG_SHARE_OF_GPU)))
            return scheduler_placement_context(scheduler)->policy == &policy_least_loss;
    return false;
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

bool mig_request_wants_any_gpus(const struct mig_request *request)
{
    return !request->device_count ||
           (request->spec.want_count == 1 && request->profiles_anywhere[0] == BIT(MIG_WHOLE_GPU) &&
            !request->time_sliced && !request->detailed && !request->spec.wants->same_gpu &&
            !request->spec.wants->match_count);
}

/* Placement has no say in a given node, but it does observe the trial. */
enum mig_foresight mig_scheduler_foresight(const struct mig_scheduler *scheduler,
                                           const struct mig_request *request)
{
    const struct mig_policy *placement = scheduler_placement_context(scheduler)->policy;
    const struct mig_policy *allocation = scheduler_allocation_context(scheduler)->policy;
    enum mig_foresight foresight = foresight_of(allocation);
    bool is_one_device = request->single && !request->time_sliced;

    if (request->spec.want_count && request->spec.wants->match_count)
        return MIG_UNFORESEEN;
    if (is_one_device && placement == &policy_least_loss && allocation == placement)
        return MIG_ANY_ONE_DEVICE_LEARNT;
    if (foresight_of(placement) == MIG_UNFORESEEN)
        return MIG_UNFORESEEN;
    if (foresight != MIG_ANY_FREE_GPUS)
        return foresight;
    return is_one_device                         ? MIG_ANY_ONE_DEVICE
           : mig_request_wants_any_gpus(request) ? MIG_ANY_FREE_GPUS
                                                 : MIG_UNFORESEEN;
}

/* They are in `context->options`, GPU by GPU. */
static size_t list_options(struct mig_context *context, const struct mig_request *request,
                           uint32_t node)
{
    struct device_problem problem;

    fit_describe_problem(context->cluster, request, node, false, &problem);
    return context_list_options(context, &problem, 0);
}

/* `random` draws once for an answer and `fgd` never. The device plugin draws once for each option
 * that is left, so the order in which the GPUs go matters unless they have equally many. */
struct mig_survey mig_scheduler_survey(struct mig_scheduler *scheduler,
                                       const struct mig_request *request, uint32_t node,
                                       bool (*accepts)(void *data, const struct mig_decision *),
                                       void *data)
{
    struct mig_context *context = scheduler_allocation_context(scheduler);
    const struct mig_option *options = context->options;
    bool draws_by_option = context->policy != &policy_random &&
                           context->policy != &policy_fgd_random && context->policy != &policy_fgd;
    struct mig_survey survey = {.draws_evenly = true};
    size_t count = list_options(context, request, node);

    for (size_t first = 0, end = 0, each = 0; first < count; first = end) {
        for (; end < count && options[end].device.gpu == options[first].device.gpu; end++) {
            struct mig_device device = options[end].device;

            survey.may_be_accepted =
                survey.may_be_accepted ||
                accepts(data, &(struct mig_decision){
                                  .node = node, .device_count = 1, .devices = &device});
        }
        each = first ? each : end;
        survey.draws_evenly &= !draws_by_option || end - first == each;
    }
    return survey;
}

/* The device plugin's draws among options that have one replica each. Returns how many options are
 * left without the GPU that it chose. */
static size_t draw_and_refuse(struct mig_context *context, size_t count)
{
    struct mig_option *options = context->options;
    uint16_t gpu = 0;
    size_t left = 0;

    for (size_t i = 0; i < count; i++)
        gpu = mig_random_below(context, i + 1) ? gpu : options[i].device.gpu;
    mig_random_below(context, 1);
    for (size_t i = 0; i < count; i++)
        if (options[i].device.gpu != gpu)
            options[left++].device.gpu = options[i].device.gpu;
    return left;
}

enum mig_status mig_scheduler_refuse_all(struct mig_scheduler *scheduler, const struct mig_pod *pod,
                                         uint32_t node)
{
    struct mig_context *context = scheduler_allocation_context(scheduler);
    size_t count = list_options(context, pod->request, node);
    struct mig_pod bound = *pod;
    struct mig_decision decision;
    enum mig_status status = MIG_OK;

    while (count && context->policy != &policy_least_loss)
        count = draw_and_refuse(context, count);
    bound.bound = true;
    bound.node = node;
    /* What is left is `least-loss`, and a whole GPU or a share is one option on each GPU. */
    while (count-- > 0 && (status = mig_scheduler_decide(scheduler, &bound, &decision)) == MIG_OK) {
        mig_scheduler_observe(scheduler, MIG_POD_PLACED, &bound, &decision);
        mig_scheduler_observe(scheduler, MIG_POD_RELEASED, &bound, &decision);
    }
    return status;
}

/* SplitMix64's state is a counter. A draw below a small bound is repeated once in some 2^60. */
uint64_t mig_scheduler_move_stream(struct mig_scheduler *scheduler, uint64_t distance)
{
    return scheduler_allocation_context(scheduler)->random_state += distance;
}
