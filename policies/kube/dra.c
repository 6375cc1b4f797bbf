#include "policies/kube/dra.h"

#include <stdlib.h>
#include <string.h>

#include "policies/context/context.h"

#define MOST_STEPS 20000000 /* The real search gives up after 10 s. */
#define MAP_SLOTS 8         /* Go walks a small map from a random one of eight slots. */
#define REQUEUE_MS 300000   /* A pod that failed is tried again after five minutes regardless. */
#define RANK_BITS 4         /* Enough for the eight choices that a request may have. */

struct attempt {
    struct device_problem problem;
    const struct mig_want *wants;
    const struct mig_slices *slices;
    size_t first_device;
    struct gpu *gpus;
    struct mig_decision *decision;
    long steps_left;
};

bool dra_serves(const struct mig_cluster *cluster, const struct mig_request *request, uint32_t node)
{
    const struct node_type *type = type_of_node(cluster, node);

    if (!type->slices)
        return false;
    for (size_t i = 0; i < request->spec.want_count; i++) {
        const struct mig_want *want = &request->spec.wants[i];

        if (!want->match_count || (!type->claims_only && node_type_profiles(type, want->resource)))
            return false;
    }
    return request->device_count > 0;
}

static bool meets_constraint(const struct attempt *attempt, size_t want, unsigned gpu)
{
    const uint8_t *groups = attempt->problem.same_gpu;

    for (uint32_t i = 0; groups[want] && i < attempt->decision->device_count; i++)
        if (groups[attempt->decision->devices[i].want] == groups[want])
            return attempt->decision->devices[i].gpu == gpu;
    return true;
}

/* The parts of one want lie on distinct GPUs. */
static bool has_gpu_already(const struct mig_decision *decision, size_t want, unsigned gpu)
{
    for (uint32_t i = 0; i < decision->device_count; i++)
        if (decision->devices[i].want == want && decision->devices[i].gpu == gpu)
            return true;
    return false;
}

/* How many choices a want has on the nodes with these slices; 0 if it has no firstAvailable. */
static size_t find_choices(const struct mig_want *want, const struct mig_slices *slices,
                           const struct mig_claim_match **choices)
{
    size_t count = 0;

    for (size_t i = 1; i < want->match_count; i++)
        if (want->matches[i].slices == slices && want->matches[i - 1].slices == slices && !count++)
            *choices = &want->matches[i];
    return count;
}

static bool fill_slots(struct attempt *attempt, size_t want, uint32_t filled, uint32_t profiles);

static bool fill_wants(struct attempt *attempt, size_t want)
{
    if (want == attempt->problem.want_count)
        return true;

    const struct mig_claim_match *choices = NULL;
    size_t count = find_choices(&attempt->wants[want], attempt->slices, &choices);

    for (size_t i = 0; i < count; i++)
        if (fill_slots(attempt, want, 0, choices[i].profiles))
            return true;
    return !count && fill_slots(attempt, want, 0, UINT32_MAX);
}

static bool fill_slots(struct attempt *attempt, size_t want, uint32_t filled, uint32_t profiles)
{
    const struct device_problem *problem = &attempt->problem;
    struct mig_decision *decision = attempt->decision;

    if (filled == problem->missing[want])
        return fill_wants(attempt, want + 1);

    const struct part *part = problem_part(problem, want);

    for (size_t i = 0; i < attempt->slices->device_count && attempt->steps_left-- > 0; i++) {
        struct mig_published_device device =
            attempt->slices->devices[(attempt->first_device + i) % attempt->slices->device_count];
        struct mig_instance instance = {device.profile, device.start};
        struct gpu *gpu = &attempt->gpus[device.gpu];

        if (!(profiles & BIT(device.profile)) ||
            !need_accepts_profile(problem->needs[want], device.profile) ||
            !need_allows_gpu(problem->needs[want], device.gpu) ||
            (part && has_gpu_already(decision, want, device.gpu)) ||
            !gpu_take(gpu, problem->type, instance, part))
            continue;
        if (meets_constraint(attempt, want, device.gpu)) {
            decision->devices[decision->device_count++] =
                (struct mig_device){.gpu = device.gpu,
                                    .profile = device.profile,
                                    .start = device.start,
                                    .want = (uint8_t)want};
            if (fill_slots(attempt, want, filled + 1, profiles))
                return true;
            decision->device_count--;
        } else if (gpu->status.dynamic) {
            continue; /* Kubernetes issue 140436: its counters stay spent for this attempt. */
        }
        gpu_give_back(gpu, problem->type, instance, part);
    }
    return false;
}

bool dra_attempt(struct mig_context *context, const struct mig_pod *pod,
                 struct mig_decision *decision, unsigned first_slice)
{
    struct attempt attempt = {.wants = pod->request->spec.wants,
                              .slices = type_of_node(context->cluster, decision->node)->slices,
                              .gpus = context->draft,
                              .decision = decision,
                              .steps_left = MOST_STEPS};

    fit_describe_problem(context->cluster, pod->request, decision->node, false, &attempt.problem);
    memcpy(attempt.gpus, attempt.problem.gpus, attempt.problem.gpu_count * sizeof *attempt.gpus);
    while (attempt.first_device < attempt.slices->device_count &&
           attempt.slices->devices[attempt.first_device].slice < first_slice)
        attempt.first_device++;
    decision->device_count = 0;
    return fill_wants(&attempt, 0);
}

bool dra_allocate(struct mig_context *context, const struct mig_pod *pod,
                  struct mig_decision *decision)
{
    const struct mig_slices *slices = type_of_node(context->cluster, decision->node)->slices;
    unsigned count = context->kube.sorts_slices || !slices->device_count
                         ? 1
                         : slices->devices[slices->device_count - 1].slice + 1U;
    unsigned first = (unsigned)mig_random_below(context, count > MAP_SLOTS ? count : MAP_SLOTS);

    if (dra_attempt(context, pod, decision, first < count ? first : 0))
        return true;
    /* A retry is worth simulating only if another order would succeed. */
    for (first = 0; count > 1 && first < count && !context->retry_ms; first++)
        if (dra_attempt(context, pod, decision, first))
            mig_ask_for_retry(context, REQUEUE_MS);
    return false;
}

/* The places of a decision's devices among their wants' choices, as one number; lower is better. */
static uint64_t rank_of(const struct mig_request *request, const struct mig_slices *slices,
                        const struct mig_decision *decision)
{
    uint64_t rank = 0;

    for (uint32_t i = 0; i < decision->device_count; i++) {
        struct mig_device device = decision->devices[i];
        const struct mig_claim_match *choices = NULL;
        size_t count = find_choices(&request->spec.wants[device.want], slices, &choices);
        uint64_t place = 0;

        while (place < count && !(choices[place].profiles & BIT(device.profile)))
            place++;
        rank += place << RANK_BITS * (MIG_MAX_WANTS - 1 - device.want);
    }
    return rank;
}

void dra_follow_choices(struct mig_context *context, const struct mig_pod *pod,
                        struct mig_decision *decision)
{
    if (decision->node >= context->cluster->node_count ||
        !dra_serves(context->cluster, pod->request, decision->node))
        return;
    for (uint32_t i = 0; i < decision->device_count; i++)
        if (decision->devices[i].want >= pod->request->spec.want_count ||
            decision->devices[i].profile > MIG_WHOLE_GPU)
            return; /* The commit will refuse it. */

    const struct mig_slices *slices = type_of_node(context->cluster, decision->node)->slices;
    uint64_t rank = rank_of(pod->request, slices, decision);

    if (!rank)
        return;

    struct mig_decision own = {.node = decision->node,
                               .devices = calloc(pod->request->device_count, sizeof *own.devices)};

    context->pool.failed |= !own.devices;
    if (own.devices && dra_attempt(context, pod, &own, 0) &&
        own.device_count == decision->device_count && rank_of(pod->request, slices, &own) < rank)
        memcpy(decision->devices, own.devices, own.device_count * sizeof *own.devices);
    free(own.devices);
}
