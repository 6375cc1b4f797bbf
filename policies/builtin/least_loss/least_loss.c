/* Place each pod where the cluster loses least of its ability to serve the demand to come. Unless
 * it is told the mix, it takes the pods that it has placed lately for that demand. */

#include "migpolicy/supply.h"
#include "policies/builtin/builtin.h"
#include "policies/builtin/least_loss/node_loss.h"
#include "policies/builtin/least_loss/shortlist.h"
#include "policies/index/node_scores.h"

#define REMEMBERED 4096
#define SCORE_PER_GPU 5e5
#define MOST_LOSS 2000.0
#define KEEPING 0.3
#define WITHOUT_DEVICES 0.1 /* What such a pod weighs, in GPUs. */

struct least_loss {
    struct forecast *forecast;
    struct cut_losses *cuts;
    struct gpu_index *index;
    struct shortlist *shortlist;
    struct node_scores *scores;
    uint32_t *marks; /* By node: 1 if it is removable. */
    uint64_t placed;
    uint64_t next_update;          /* At so many placements. */
    struct node_estimate estimate; /* While a share is being allocated. */
    uint32_t share;
    struct mig_demand recent[REMEMBERED];
};

/* The pod keeps a node that could be given back, and the likelier so the emptier that is. */
static double loss_by_keeping(const struct mig_cluster *cluster, const struct mig_pod *pod,
                              uint32_t node)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;
    double gpus = pod->request->device_count
                      ? (double)mig_request_units(cluster, pod->request) / MIG_GPU_UNITS
                      : WITHOUT_DEVICES;
    double fullness =
        status->gpu_count ? (double)status->held_units / MIG_GPU_UNITS / status->gpu_count : 0;

    return KEEPING * gpus * (2 - fullness);
}

static int32_t score_node(struct mig_context *context, const struct mig_pod *pod, uint32_t node)
{
    struct least_loss *policy = context->state;
    double loss = node_loss(context->cluster, policy->forecast, policy->cuts, pod, node);

    if (policy->marks[node])
        loss += loss_by_keeping(context->cluster, pod, node);
    return (int32_t)(-SCORE_PER_GPU * (loss > MOST_LOSS    ? MOST_LOSS
                                       : loss < -MOST_LOSS ? -MOST_LOSS
                                                           : loss));
}

/* Update after 1, 2, 4, ... placements, and later whenever all remembered pods are new. */
static void update_forecast(struct mig_context *context)
{
    struct least_loss *policy = context->state;
    size_t remembered = policy->placed < REMEMBERED ? (size_t)policy->placed : REMEMBERED;

    if (policy->placed < policy->next_update)
        return;
    context->pool.failed |= !forecast_update(policy->forecast, context->cluster,
                                             context->mix ? context->mix : policy->recent,
                                             context->mix ? context->mix_count : remembered);
    policy->next_update =
        context->mix ? UINT64_MAX : policy->placed + (remembered ? remembered : 1);
    for (uint32_t node = 0; context->is_removable && node < context->cluster->node_count; node++)
        policy->marks[node] = context->is_removable[node];
    if (context->is_removable)
        forecast_favour_full_gpus(policy->forecast, context->cluster);
    cut_losses_forget(policy->cuts);
    node_scores_forget(policy->scores);
}

static bool wants_one_instance(const struct mig_request *request)
{
    return request->single &&
           !(request->profiles_anywhere[0] & (BIT(MIG_WHOLE_GPU) | BIT(MIG_SHARE_OF_GPU))) &&
           !request->spec.wants->match_count;
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    struct least_loss *policy = context->state;

    update_forecast(context);
    if (!context->is_removable && policy->forecast->only_gpus_matter &&
        wants_one_instance(pod->request))
        return shortlist_best_node(policy->shortlist, context, pod);
    return node_scores_best(policy->scores, pod);
}

static double loss_of_option(const struct mig_context *context, uint32_t node,
                             const struct mig_option *option)
{
    const struct least_loss *policy = context->state;
    uint32_t gpu = context->cluster->nodes[node].status.first_gpu + option->device.gpu;

    if (policy->share)
        return loss_by_share(&policy->estimate, &context->cluster->gpus[gpu].status, policy->share);
    /* A device that exists loses nothing, and those on fuller GPUs go first. */
    return option->move.before == option->move.after
               ? -(double)option->gpu_held_units
               : cut_loss_of_move(policy->cuts, gpu, option->move);
}

static size_t pick(struct mig_context *context, const struct mig_decision *so_far,
                   const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    double least = 0;
    size_t best = 0;

    (void)nth_replica;
    for (size_t i = 0, first_idle = count; count > 1 && i < count; i++) {
        /* Untouched GPUs of one kind are all alike. */
        if (!options[i].gpu_held_units && first_idle < count &&
            options[i].device.gpu != options[first_idle].device.gpu &&
            options[i].move.before != options[i].move.after &&
            options[first_idle].move.before != options[first_idle].move.after)
            continue;
        first_idle = !options[i].gpu_held_units && first_idle == count ? i : first_idle;

        double loss = loss_of_option(context, so_far->node, &options[i]);

        best = !i || loss < least ? i : best;
        least = best == i ? loss : least;
    }
    return best;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    struct least_loss *policy = context->state;

    update_forecast(context);
    policy->share =
        pod->request->device_count == 1 && decision->node < context->cluster->node_count
            ? mig_want_share(pod->request, context->cluster->nodes[decision->node].status.type, 0)
            : 0;
    if (policy->share)
        policy->estimate = estimate_node(context->cluster, policy->forecast, pod, decision->node);
    return mig_allocate_by_picks(context, pod, decision, pick);
}

static void observe(struct mig_context *context, enum mig_event event, const struct mig_pod *pod,
                    const struct mig_decision *decision)
{
    struct least_loss *policy = context->state;

    if (event == MIG_POD_PLACED) {
        policy->recent[policy->placed++ % REMEMBERED] = (struct mig_demand){*pod, 1};
        __builtin_prefetch(&policy->recent[(policy->placed + 1) % REMEMBERED]);
    }
    if (decision->device_count)
        gpu_index_prefetch(policy->index, context->cluster->nodes[decision->node].status.first_gpu +
                                              decision->devices->gpu);
    cut_losses_observe(policy->cuts, event, decision);
}

static void *create(struct mig_context *context)
{
    struct least_loss *policy = POOL_NEW(&context->pool, struct least_loss, 1);

    if (!policy)
        return NULL;
    policy->forecast = forecast_create(context);
    policy->cuts = cut_losses_create(context, policy->forecast);
    policy->index = gpu_index_create(context);
    policy->shortlist = shortlist_create(context, policy->cuts, policy->index);
    policy->marks = POOL_NEW(&context->pool, uint32_t, context->cluster->node_count + 1);
    policy->scores = node_scores_create(context, score_node, policy->marks);
    return policy;
}

const struct mig_policy policy_least_loss = {
    .abi = MIG_POLICY_ABI,
    .name = "least-loss",
    .summary = "Where the cluster loses least of its ability to serve the demand to come",
    .create = create,
    .destroy = builtin_destroy,
    .place = place,
    .allocate = allocate,
    .observe = observe,
};
