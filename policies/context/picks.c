/* Allocates one device at a time, on a draft: a copy of the node's GPUs with the picks so far. */
#include <string.h>

#include "policies/context/context.h"

size_t context_list_options(struct mig_context *context, const struct device_problem *problem,
                            size_t want)
{
    struct mig_option *options = context->options;
    size_t count = 0;

    for (uint32_t gpu = 0; gpu < problem->gpu_count; gpu++) {
        /* A draft never offers more than its node, whose summaries are quicker to reach. */
        if (!(problem->summaries[gpu].available & problem->needs[want].profiles) ||
            !need_allows_gpu(problem->needs[want], gpu) ||
            !problem_admits(problem, &problem->gpus[gpu], want))
            continue;

        size_t end = count + gpu_list_options(&problem->gpus[gpu], problem->type,
                                              problem->needs[want], &options[count]);

        for (; count < end; count++) {
            options[count].device.gpu = (uint16_t)gpu;
            options[count].device.want = (uint8_t)want;
        }
    }
    return count;
}

uint16_t context_free_replica(const struct mig_cluster *cluster,
                              const struct mig_decision *decision, struct mig_device device,
                              unsigned nth)
{
    const uint64_t *held = cluster_replica_set(cluster, decision->node, device);
    uint64_t taken[MIG_MAX_REPLICAS / 64 + 1];
    uint16_t replica = 0;

    if (!held)
        return 0;
    memcpy(taken, held, cluster->extras[decision->node].replica_words * sizeof *held);
    for (uint32_t i = 0; i < decision->device_count; i++)
        if (decision->devices[i].gpu == device.gpu && decision->devices[i].start == device.start)
            bitset_flip(taken, decision->devices[i].replica);
    while (bitset_has(taken, replica) || nth-- > 0)
        replica++;
    return replica;
}

/* Put the device in the draft, unless the rest of the pod would then not fit. */
static bool try_in_draft(struct mig_context *context, struct device_problem *problem,
                         struct mig_device device)
{
    if (problem->gpus != context->draft) {
        memcpy(context->draft, problem->gpus, problem->gpu_count * sizeof *context->draft);
        problem->gpus = context->draft;
    }

    struct gpu *gpu = &context->draft[device.gpu];
    struct gpu before = *gpu;

    gpu_take(gpu, problem->type, (struct mig_instance){device.profile, device.start},
             problem_part(problem, device.want));
    if (problem->needs[device.want].share)
        gpu->parts.served_wants |= (uint16_t)BIT(device.want);
    if (problem->distinct)
        gpu_close_device(gpu, problem->type, device.start);
    problem->missing[device.want]--;

    uint64_t barred_before[MIG_MAX_WANTS] = {0};

    for (size_t want = 0; want < problem->want_count; want++) {
        barred_before[want] = problem->needs[want].barred_gpus;
        if (problem->same_gpu[want] && problem->same_gpu[want] == problem->same_gpu[device.want])
            problem->needs[want].barred_gpus |= ~(UINT64_C(1) << device.gpu % 64);
    }
    if (device_search_solve(context->cluster->search, problem))
        return true;
    for (size_t want = 0; want < problem->want_count; want++)
        problem->needs[want].barred_gpus = barred_before[want];
    problem->missing[device.want]++;
    *gpu = before;
    return false;
}

static const struct mig_option *options_in_abi(struct mig_context *context, size_t count,
                                               uint32_t abi)
{
    if (abi == MIG_POLICY_ABI)
        return context->options;
    abi_convert(ABI_OPTION, context->converted_options, abi, context->options, MIG_POLICY_ABI,
                count);
    return context->converted_options;
}

static bool pick_one(struct mig_context *context, struct device_problem *problem, size_t want,
                     struct mig_decision *decision, bool is_last, mig_pick_f *pick, uint32_t abi)
{
    struct mig_option *options = context->options;

    for (size_t count = context_list_options(context, problem, want); count > 0; count--) {
        unsigned nth_replica = 0;
        size_t at =
            pick(context, decision, options_in_abi(context, count, abi), count, &nth_replica);

        if (at >= count || nth_replica >= options[at].free_replicas)
            return false;

        struct mig_device device = options[at].device;

        if (is_last || try_in_draft(context, problem, device)) {
            device.replica = context_free_replica(context->cluster, decision, device, nth_replica);
            decision->devices[decision->device_count++] = device;
            return true;
        }
        memmove(&options[at], &options[at + 1], (count - at - 1) * sizeof *options);
    }
    return false;
}

/* Each free GPU is one option, which no other pick changes. So they are listed once. */
static bool pick_whole_gpus(struct mig_context *context, const struct device_problem *problem,
                            struct mig_decision *decision, mig_pick_f *pick, uint32_t abi)
{
    struct mig_option *options = context->options;
    size_t count = context_list_options(context, problem, 0);

    if (count < problem->parts->count)
        return false;
    for (; decision->device_count < problem->parts->count; count--) {
        unsigned nth_replica = 0;
        size_t at =
            pick(context, decision, options_in_abi(context, count, abi), count, &nth_replica);

        if (at >= count || nth_replica >= options[at].free_replicas)
            return false;
        decision->devices[decision->device_count++] = options[at].device;
        memmove(&options[at], &options[at + 1], (count - at - 1) * sizeof *options);
    }
    return true;
}

/* With nothing to leave room for, there is no draft and no search. */
static bool pick_single(struct mig_context *context, struct need need,
                        struct mig_decision *decision, mig_pick_f *pick, uint32_t abi)
{
    const struct mig_cluster *cluster = context->cluster;
    const struct mig_node_status *node = &cluster->nodes[decision->node].status;
    struct mig_option *options = context->options;
    uint64_t offering = 0;
    unsigned nth_replica = 0;
    size_t count = 0;

    for (uint32_t gpu = node->first_gpu + node->gpu_count; gpu-- > node->first_gpu;) {
        offering = 2 * offering + ((cluster->summaries[gpu].available & need.profiles) != 0);
        __builtin_prefetch(&cluster->gpus[gpu].status.available);
    }
    FOR_EACH_BIT(gpu, offering) {
        size_t end = count + gpu_list_options(&cluster->gpus[node->first_gpu + gpu],
                                              &cluster->types[node->type], need, &options[count]);

        for (; count < end; count++)
            options[count].device.gpu = (uint16_t)gpu;
    }
    if (!count)
        return false;

    size_t at = pick(context, decision, options_in_abi(context, count, abi), count, &nth_replica);

    if (at >= count || nth_replica >= options[at].free_replicas)
        return false;
    *decision->devices = options[at].device;
    decision->devices->replica =
        context_free_replica(cluster, decision, options[at].device, nth_replica);
    decision->device_count = 1;
    return true;
}

bool mig_allocate_by_picks_for_abi(struct mig_context *context, const struct mig_pod *pod,
                                   struct mig_decision *decision, mig_pick_f *pick, uint32_t abi)
{
    const struct mig_request *request = pod->request;
    struct device_problem problem;

    decision->device_count = 0;
    if (decision->node >= context->cluster->node_count || !abi_is_known(abi))
        return false;

    uint32_t type = context->cluster->nodes[decision->node].status.type;

    if (request->single && !request_need(request, type, 0).share &&
        context->cluster->most_gpus <= 64)
        return pick_single(context, request_need(request, type, 0), decision, pick, abi);
    fit_describe_problem(context->cluster, request, decision->node,
                         context->policy->distinct_devices, &problem);

    uint32_t total = request_device_count_on(request, type);

    if (total > 1 && fit_is_of_whole_gpus(context->cluster, request, type))
        return pick_whole_gpus(context, &problem, decision, pick, abi);
    for (size_t want = 0; want < request->spec.want_count; want++)
        for (uint32_t i = 0; i < problem.parts[want].count; i++)
            if (!pick_one(context, &problem, want, decision, decision->device_count + 1 == total,
                          pick, abi))
                return false;
    return true;
}
