/* Best-fit, except where devices are time-sliced: there a pod gets distinct devices, on the node
 * where those carry the least load. */
#include <stdlib.h>

#include "policies/builtin/builtin.h"
#include "policies/index/node_ranking.h"

/* The ranking of the nodes for one request. */
struct view {
    struct mig_context *context;
    const struct mig_request *request;
    struct node_ranking *ranking;
    struct view *next;
};

struct replica_aware {
    struct best_fit *best_fit;
    struct view *views;
};

/* The part of the device's replicas that is in use, in units of one GPU. */
static int64_t load(const struct mig_option *option)
{
    return MIG_GPU_UNITS * option->used_replicas / (option->used_replicas + option->free_replicas);
}

static int compare_loads(const void *a, const void *b)
{
    return (load(a) > load(b)) - (load(a) < load(b));
}

static struct rank rank_by_load(void *data, uint32_t node)
{
    const struct view *view = data;
    const struct mig_cluster *cluster = view->context->cluster;
    struct mig_option *options = view->context->options;
    struct rank rank = {.second = -node_fullness(mig_node_status(cluster, node))};
    struct device_problem problem;

    fit_describe_problem(cluster, view->request, node, true, &problem);
    rank.offers = device_search_solve(cluster->search, &problem);
    for (size_t want = 0; rank.offers && want < problem.want_count; want++) {
        size_t count = context_list_options(view->context, &problem, want);

        qsort(options, count, sizeof *options, compare_loads);
        for (size_t i = 0; i < problem.missing[want]; i++)
            rank.first += load(&options[i]);
    }
    return rank;
}

static struct view *find_view(struct mig_context *context, const struct mig_request *request)
{
    struct replica_aware *policy = context->state;
    struct view *view = policy->views;

    while (view && view->request != request)
        view = view->next;
    if (view)
        return view;
    view = POOL_NEW(&context->pool, struct view, 1);
    if (!view)
        return NULL;
    *view = (struct view){context, request, node_ranking_create(context, rank_by_load, view),
                          policy->views};
    policy->views = view;
    return view;
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    struct replica_aware *policy = context->state;

    if (!pod->request->time_sliced)
        return best_fit_place(policy->best_fit, context, pod);

    if (pod->request->few.nodes)
        return node_ranking_best_of_few(context, pod, rank_by_load,
                                        &(struct view){context, .request = pod->request}, 1, 0);

    struct view *view = find_view(context, pod->request);

    return view && view->ranking ? node_ranking_best(view->ranking, context, pod, 1, 0)
                                 : MIG_NO_NODE;
}

static size_t pick_least_loaded(struct mig_context *context, const struct mig_decision *so_far,
                                const struct mig_option *options, size_t count,
                                unsigned *nth_replica)
{
    const struct mig_geometry *geometry = mig_node_geometry(context->cluster, so_far->node);
    size_t best = 0;

    (void)nth_replica;
    for (size_t i = 1; i < count; i++) {
        int order = compare_loads(&options[i], &options[best]);

        if (order < 0 || (order == 0 && best_fit_prefers(geometry, &options[i], &options[best])))
            best = i;
    }
    return best;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    return mig_allocate_by_picks(context, pod, decision, pick_least_loaded);
}

static void *create(struct mig_context *context)
{
    struct replica_aware *policy = POOL_NEW(&context->pool, struct replica_aware, 1);

    if (policy)
        policy->best_fit = best_fit_create(context);
    return policy;
}

const struct mig_policy policy_replica_aware = {
    .abi = MIG_POLICY_ABI,
    .name = "replica-aware",
    .summary = "Best-fit that gives distinct devices, least loaded first, or lets the pod wait",
    .distinct_devices = true,
    .create = create,
    .destroy = builtin_destroy,
    .place = place,
    .allocate = allocate,
};
