/* The fullest GPU in the cluster that can give the pod's first device, if possible on a node
 * whose GPUs in use hold the whole pod. Only if no GPU in use can, an untouched one, on the fullest
 * node. */

#include "policies/builtin/builtin.h"
#include "policies/index/busy_gpus.h"
#include "policies/index/node_ranking.h"

struct best_fit {
    const struct mig_cluster *cluster;
    struct busy_gpus *busy_gpus;
    struct node_ranking *nodes_with_idle_gpus;
    struct node_ranking *all_nodes;
    /* The GPU that decided the last placement, for so long as no GPU changes. */
    const struct mig_request *found_for;
    uint64_t found_at;
    uint32_t found;
};

int64_t node_fullness(const struct mig_node_status *node)
{
    return node->gpu_count ? node->held_units / node->gpu_count : MIG_GPU_UNITS;
}

/* Of equally full nodes the one with less left comes first, which keeps large nodes empty. */
static struct rank rank_by_fullness(void *data, uint32_t index)
{
    const struct mig_node_status *node = &((struct best_fit *)data)->cluster->nodes[index].status;

    return (struct rank){.first = -node_fullness(node),
                         .second = node->gpu_count * MIG_GPU_UNITS - node->held_units,
                         .offers = 1};
}

static struct rank rank_idle_gpus(void *data, uint32_t index)
{
    const struct node *node = &((struct best_fit *)data)->cluster->nodes[index];
    struct rank rank = {0};

    if (node->idle_gpus) {
        rank = rank_by_fullness(data, index);
        rank.offers = node->idle_available;
        rank.amount = node->idle_gpus;
    }
    return rank;
}

void *best_fit_create(struct mig_context *context)
{
    struct best_fit *policy = POOL_NEW(&context->pool, struct best_fit, 1);

    if (policy)
        *policy =
            (struct best_fit){context->cluster, busy_gpus_create(context),
                              node_ranking_create(context, rank_idle_gpus, policy),
                              .all_nodes = node_ranking_create(context, rank_by_fullness, policy)};
    return policy;
}

uint32_t best_fit_place(struct best_fit *policy, struct mig_context *context,
                        const struct mig_pod *pod)
{
    const struct mig_request *request = pod->request;

    if (!request->device_count)
        return node_ranking_best(policy->all_nodes, context, pod, 1, 0);

    uint32_t profiles = request->profiles_anywhere[0];

    if (profiles == BIT(MIG_WHOLE_GPU) && !request->time_sliced)
        return node_ranking_best(policy->nodes_with_idle_gpus, context, pod, profiles,
                                 request->spec.wants[0].count);

    uint32_t gpu =
        request->single ? NO_GPU : busy_gpus_fullest(policy->busy_gpus, context, pod, true);

    if (gpu == NO_GPU)
        gpu = busy_gpus_fullest(policy->busy_gpus, context, pod, false);
    if (gpu == NO_GPU)
        return node_ranking_best(policy->nodes_with_idle_gpus, context, pod, profiles, 1);
    policy->found_for = request;
    policy->found_at = policy->cluster->changed_gpus.count;
    policy->found = gpu;
    return policy->cluster->node_of_gpu[gpu];
}

bool best_fit_prefers(const struct mig_geometry *geometry, const struct mig_option *option,
                      const struct mig_option *earlier)
{
    if (option->device.gpu != earlier->device.gpu)
        return option->gpu_held_units > earlier->gpu_held_units;
    if (option->move.after != earlier->move.after)
        return mig_open_options(geometry, option->move.after) >
               mig_open_options(geometry, earlier->move.after);
    return option->used_replicas > earlier->used_replicas;
}

static size_t pick_fullest(struct mig_context *context, const struct mig_decision *so_far,
                           const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    const struct mig_geometry *geometry = mig_node_geometry(context->cluster, so_far->node);
    size_t best = 0;

    (void)nth_replica;
    for (size_t i = 1; i < count; i++)
        if (best_fit_prefers(geometry, &options[i], &options[best]))
            best = i;
    return best;
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    return best_fit_place(context->state, context, pod);
}

/* Within the node, or NO_GPU. */
static uint32_t fullest_on_node(const struct best_fit *policy, const struct mig_request *request,
                                const struct mig_node_status *node, struct need need)
{
    const struct mig_cluster *cluster = policy->cluster;
    const struct gpu *gpus = &cluster->gpus[node->first_gpu];
    const struct gpu_summary *summaries = &cluster->summaries[node->first_gpu];
    int64_t most_held = -1;
    uint32_t fullest = NO_GPU;

    if (policy->found_for == request && policy->found_at == cluster->changed_gpus.count &&
        policy->found - node->first_gpu < node->gpu_count)
        return policy->found - node->first_gpu;
    for (uint32_t i = 0; i < node->gpu_count; i++) {
        if (!(summaries[i].available & need.profiles) ||
            (need.share && !gpu_can_supply(&gpus[i].status, need)))
            continue;

        int64_t held = summaries[i].idle_available ? 0 : gpus[i].status.held_units;

        fullest = held > most_held ? i : fullest;
        most_held = held > most_held ? held : most_held;
    }
    return fullest;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    const struct mig_cluster *cluster = context->cluster;
    const struct mig_node_status *node = mig_node_status(cluster, decision->node);

    if (!pod->request->single)
        return mig_allocate_by_picks(context, pod, decision, pick_fullest);

    /* The commonest case: with nothing to leave room for, only the fullest GPU needs a look. */
    struct need need = request_need(pod->request, node->type, 0);
    uint32_t fullest = fullest_on_node(context->state, pod->request, node, need);

    if (fullest == NO_GPU)
        return false;

    const struct node_type *type = &cluster->types[node->type];
    const struct gpu *gpu = &cluster->gpus[node->first_gpu + fullest];
    unsigned profile = lowest_bit(need.profiles);
    struct mig_device *device = decision->devices;

    if (gpu->status.dynamic && !need.share && need.profiles == BIT(profile) &&
        !(gpu->spare & need.profiles)) {
        *device = (struct mig_device){
            .profile = (uint8_t)profile,
            .start = type->geometry->states[gpu->status.state].roomiest_start[profile]};
    } else {
        size_t count = gpu_list_options(gpu, type, need, context->options);

        *device =
            context->options[pick_fullest(context, decision, context->options, count, NULL)].device;
    }
    device->gpu = (uint16_t)fullest;
    decision->device_count = 0;
    if (pod->request->time_sliced)
        device->replica = context_free_replica(cluster, decision, *device, 0);
    decision->device_count = 1;
    return true;
}

const struct mig_policy policy_best_fit = {
    .abi = MIG_POLICY_ABI,
    .name = "best-fit",
    .summary = "The fullest GPU that fits, at the start slice that keeps most options",
    .create = best_fit_create,
    .destroy = builtin_destroy,
    .place = place,
    .allocate = allocate,
};
