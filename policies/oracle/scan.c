#include "policies/oracle/scan.h"

#include "policies/kube/spread.h"

#define KEY_PARTS 3

/* The lowest wins, part by part. */
struct key {
    int64_t parts[KEY_PARTS];
};

typedef struct key node_key_f(struct mig_context *context, const struct mig_pod *pod, uint32_t node,
                              const void *data);

static bool is_lower(struct key a, struct key b)
{
    for (size_t i = 0; i < KEY_PARTS; i++)
        if (a.parts[i] != b.parts[i])
            return a.parts[i] < b.parts[i];
    return false;
}

static inline uint32_t scan(struct mig_context *context, const struct mig_pod *pod,
                            node_key_f *key_of, const void *data)
{
    uint32_t best = MIG_NO_NODE;
    struct key lowest = {{0}};

    for (uint32_t node = 0; node < context->cluster->node_count; node++) {
        if (!context_fits(context, pod, node))
            continue;

        struct key key = key_of(context, pod, node, data);

        if (best == MIG_NO_NODE || is_lower(key, lowest)) {
            best = node;
            lowest = key;
        }
    }
    return best;
}

static int64_t held_per_gpu(const struct mig_node_status *node)
{
    return node->gpu_count ? node->held_units / node->gpu_count : MIG_GPU_UNITS;
}

static struct key best_fit_key(struct mig_context *context, const struct mig_pod *pod,
                               uint32_t node, const void *data)
{
    const struct mig_node_status *status = mig_node_status(context->cluster, node);
    int64_t fullest = 0;

    (void)data;
    for (unsigned i = 0; pod->request->device_count && i < status->gpu_count; i++) {
        const struct mig_gpu_status *gpu = mig_gpu_status(context->cluster, node, i);

        if (mig_gpu_serves(context->cluster, pod->request, node, i, 0) && gpu->held_units > fullest)
            fullest = gpu->held_units;
    }
    if (fullest)
        return (struct key){
            {-1 - (!pod->request->single && fit_several_devices(context->cluster, pod->request,
                                                                node, context->distinct, true)),
             -fullest}};
    return (struct key){
        {0, -held_per_gpu(status), status->gpu_count * MIG_GPU_UNITS - status->held_units}};
}

/* Sum the loads of the lightest devices, by taking the lightest left each time. */
static struct key load_key(struct mig_context *context, const struct mig_pod *pod, uint32_t node,
                           const void *data)
{
    struct key key = {{0, -held_per_gpu(mig_node_status(context->cluster, node))}};
    struct mig_option *options = context->options;
    struct device_problem problem;

    (void)data;
    fit_describe_problem(context->cluster, pod->request, node, true, &problem);
    for (size_t want = 0; want < problem.want_count; want++) {
        size_t count = context_list_options(context, &problem, want);

        for (uint32_t taken = 0; taken < problem.missing[want]; taken++) {
            int64_t least = INT64_MAX;
            size_t lightest = 0;

            for (size_t i = 0; i < count; i++) {
                int64_t load = MIG_GPU_UNITS * options[i].used_replicas /
                               problem.type->replicas[options[i].device.profile];

                if (load < least) {
                    least = load;
                    lightest = i;
                }
            }
            key.parts[0] += least;
            options[lightest] = options[--count];
        }
    }
    return key;
}

static struct key cut_key(struct mig_context *context, const struct mig_pod *pod, uint32_t node,
                          const void *data)
{
    const struct mig_policy *policy = data;
    struct key key = {{INT64_MAX}};
    struct device_problem problem;

    fit_describe_problem(context->cluster, pod->request, node, false, &problem);
    for (size_t i = problem.want_count ? context_list_options(context, &problem, 0) : 0; i-- > 0;) {
        struct mig_move move = context->options[i].move;
        int64_t cost =
            move.before == move.after ? INT64_MIN : policy->cost(problem.type->geometry, move);

        if (cost < key.parts[0])
            key.parts[0] = cost;
    }
    return key;
}

uint32_t scan_cheapest_cut(struct mig_context *context, const struct mig_pod *pod,
                           int64_t (*cost)(const struct mig_geometry *, struct mig_move))
{
    return scan(context, pod, cut_key, &(struct mig_policy){.cost = cost});
}

uint32_t scan_highest_score(struct mig_context *context, const struct mig_pod *pod,
                            score_node_f *score)
{
    uint32_t best = MIG_NO_NODE;
    int64_t highest = INT64_MIN;

    for (uint32_t place = 0; place < context->cluster->node_count; place++) {
        uint32_t node = context->node_order ? context->node_order[place] : place;

        if (context_fits(context, pod, node) && score(context, pod, node) > highest) {
            best = node;
            highest = score(context, pod, node);
        }
    }
    return best;
}

uint32_t scan_best_of_sample(struct mig_context *context, const struct mig_pod *pod,
                             struct scan_round *round, unsigned percentage)
{
    const struct mig_cluster *cluster = context->cluster;
    uint32_t *best = round->order + cluster->node_count;
    int32_t highest = INT32_MIN;
    uint32_t ties = 0;

    if (round->membership != cluster->membership + 1)
        zones_order_nodes(cluster, round->order, &round->count);
    round->membership = cluster->membership + 1;
    round->start = round->start < round->count ? round->start : 0;
    for (uint32_t step = 0, found = 0; step < round->count; step++) {
        uint32_t node = round->order[(round->start + step) % round->count];

        if (!context_fits(context, pod, node))
            continue;
        if (++found > 100 && found > round->count * percentage / 100) {
            round->start = (round->start + step) % round->count;
            break;
        }

        int32_t score = resource_scores_of_node(round->scores, pod, node);

        if (score > highest) {
            highest = score;
            ties = 0;
        }
        if (score == highest)
            best[ties++] = node;
    }
    return ties ? best[mig_random_below(context, ties)] : MIG_NO_NODE;
}

static uint32_t place_first(struct mig_context *context, const struct mig_pod *pod)
{
    for (uint32_t node = 0; node < context->cluster->node_count; node++)
        if (context_fits(context, pod, node))
            return node;
    return MIG_NO_NODE;
}

static uint32_t place_best(struct mig_context *context, const struct mig_pod *pod)
{
    return scan(context, pod, best_fit_key, NULL);
}

static uint32_t place_least_loaded(struct mig_context *context, const struct mig_pod *pod)
{
    return pod->request->time_sliced ? scan(context, pod, load_key, NULL)
                                     : place_best(context, pod);
}

static size_t pick_best(struct mig_context *context, const struct mig_decision *so_far,
                        const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    const struct mig_geometry *geometry = mig_node_geometry(context->cluster, so_far->node);
    struct key lowest = {{INT64_MAX}};
    size_t best = 0;

    (void)nth_replica;
    for (size_t i = 0; i < count; i++) {
        int64_t kept = mig_open_options(geometry, options[i].move.after);
        struct key key = {{-options[i].gpu_held_units, options[i].device.gpu,
                           -kept * (MIG_MAX_REPLICAS + 1) - options[i].used_replicas}};

        if (is_lower(key, lowest)) {
            lowest = key;
            best = i;
        }
    }
    return best;
}

static bool allocate_best(struct mig_context *context, const struct mig_pod *pod,
                          struct mig_decision *decision)
{
    return mig_allocate_by_picks(context, pod, decision, pick_best);
}

const struct mig_policy scan_first_fit = {
    .abi = MIG_POLICY_ABI, .name = "scan-first-fit", .place = place_first};
const struct mig_policy scan_best_fit = {
    .abi = MIG_POLICY_ABI, .name = "scan-best-fit", .place = place_best, .allocate = allocate_best};
const struct mig_policy scan_replica_aware = {.abi = MIG_POLICY_ABI,
                                              .name = "scan-replica-aware",
                                              .distinct_devices = true,
                                              .place = place_least_loaded};
