#include "policies/kube/device_plugin.h"

#include "policies/context/context.h"

/* Among devices of equal load, the lowest wins. Since 0.20 that is the one with the fewest picks in
 * this request. Before, it was the one picked last, by the way the plugin sorted short lists. */
static int64_t tie_break(const struct mig_context *context, const struct mig_decision *so_far,
                         struct mig_device device, bool packed)
{
    int64_t picks = 0;
    int64_t latest = 0;

    for (uint32_t i = 0; i < so_far->device_count; i++) {
        if (so_far->devices[i].gpu == device.gpu && so_far->devices[i].start == device.start) {
            picks++;
            latest = i + 1;
        }
    }
    return context->kube.old_device_plugin && !packed ? -latest : picks;
}

static size_t pick_greedily(struct mig_context *context, const struct mig_decision *so_far,
                            const struct mig_option *options, size_t count, unsigned *nth_replica,
                            bool packed)
{
    int64_t lowest = INT64_MAX;
    size_t best = 0;
    size_t ties = 0;

    for (size_t i = 0; i < count; i++) {
        int64_t load = packed ? -options[i].used_replicas : options[i].used_replicas;
        int64_t key =
            load * (INT64_C(1) << 32) + tie_break(context, so_far, options[i].device, packed);

        if (key < lowest) {
            lowest = key;
            ties = 0;
        }
        /* Kubelet lists the replicas in any order, so a device is as likely as it has free ones. */
        ties += key == lowest ? options[i].free_replicas : 0;
        if (key == lowest && mig_random_below(context, ties) < options[i].free_replicas)
            best = i;
    }
    *nth_replica = (unsigned)mig_random_below(context, options[best].free_replicas);
    return best;
}

static size_t pick_distributed(struct mig_context *context, const struct mig_decision *so_far,
                               const struct mig_option *options, size_t count,
                               unsigned *nth_replica)
{
    return pick_greedily(context, so_far, options, count, nth_replica, false);
}

static size_t pick_packed(struct mig_context *context, const struct mig_decision *so_far,
                          const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    return pick_greedily(context, so_far, options, count, nth_replica, true);
}

/* Groups are masks of positions in `available`. Blanks are positions past its end, which pad the
 * last group. */
struct division {
    const struct aligned_request *request;
    uint32_t blanks;
    uint32_t required;
    int best_total;
    uint32_t best_group;
};

/* The groups made so far. */
struct progress {
    int total;
    int answer_score;
    uint32_t answer;
};

static int score_group(const struct division *division, uint32_t group)
{
    const struct aligned_request *request = division->request;
    int score = 0;

    group &= ~division->blanks;
    FOR_EACH_BIT(a, group)
        FOR_EACH_BIT(b, group & (BIT(a) - 1))
            score += request->pair_scores[request->available[a] * request->gpu_count +
                                          request->available[b]];
    return score;
}

/* Complete `group` from the positions of `later`, in lexicographic order; then divide the rest. */
static void divide(struct division *division, uint32_t left, uint32_t group, uint32_t later,
                   struct progress progress)
{
    if (count_bits(group) < division->request->size) {
        for (; later; later &= later - 1)
            divide(division, left, group | BIT(lowest_bit(later)), later & (later - 1), progress);
        return;
    }

    uint32_t blanks = group & division->blanks;
    int score = score_group(division, group);

    if (blanks && blanks != division->blanks)
        return;
    progress.total += score;
    if (!blanks && !(division->required & ~group) && score > progress.answer_score) {
        progress.answer_score = score;
        progress.answer = group;
    }
    left &= ~group;
    if (left) {
        divide(division, left, BIT(lowest_bit(left)), left & (left - 1), progress);
    } else if (progress.answer && progress.total > division->best_total) {
        division->best_total = progress.total;
        division->best_group = progress.answer;
    }
}

uint32_t aligned_choose(const struct aligned_request *request)
{
    struct division division = {.request = request, .best_total = -1};
    unsigned count = request->available_count;
    uint32_t chosen = 0;

    for (unsigned i = 0; i < count; i++)
        division.required |= (request->must_include >> request->available[i] & 1) << i;
    if (!request->size || request->size > count ||
        count_bits(division.required) != count_bits(request->must_include))
        return 0;

    uint32_t all = BIT((count + request->size - 1) / request->size * request->size) - 1;

    division.blanks = all & ~(BIT(count) - 1);
    divide(&division, all, 1, all - 1, (struct progress){.answer_score = -1});
    FOR_EACH_BIT(position, division.best_group)
        chosen |= BIT(request->available[position]);
    return chosen;
}

static bool allocate_aligned(struct mig_context *context, struct mig_decision *decision,
                             unsigned size)
{
    const struct mig_node_spec *node = mig_node_spec(context->cluster, decision->node);
    uint16_t available[MIG_MAX_GPUS_WITH_PAIR_SCORES] = {0};
    struct aligned_request request = {node->pair_scores, node->gpu_count, available, 0, 0, size};

    for (unsigned gpu = 0; gpu < node->gpu_count; gpu++) {
        if (!(mig_gpu_status(context->cluster, decision->node, gpu)->available &
              BIT(MIG_WHOLE_GPU)))
            continue;

        uint64_t at = mig_random_below(context, request.available_count +
                                                    1); /* Kubelet's order is arbitrary. */

        available[request.available_count++] = available[at];
        available[at] = (uint16_t)gpu;
    }
    FOR_EACH_BIT(gpu, aligned_choose(&request))
        decision->devices[decision->device_count++] =
            (struct mig_device){.gpu = (uint16_t)gpu, .profile = MIG_WHOLE_GPU};
    return decision->device_count == size;
}

bool device_plugin_allocate(struct mig_context *context, const struct mig_pod *pod,
                            struct mig_decision *decision, bool packed)
{
    const struct mig_cluster *cluster = context->cluster;
    const struct mig_request *request = pod->request;
    const struct node_type *type = type_of_node(cluster, decision->node);

    /* Where all GPUs are linked alike, the aligned choice is any choice, as the greedy one is. */
    if (cluster->specs[decision->node].pair_scores && request->spec.want_count == 1 &&
        !request->spec.wants->match_count && !request->detailed &&
        request_need(request, cluster->nodes[decision->node].status.type, 0).profiles ==
            BIT(MIG_WHOLE_GPU) &&
        !(type->time_sliced & BIT(MIG_WHOLE_GPU)))
        return allocate_aligned(context, decision, request->device_count);
    return mig_allocate_by_picks(context, pod, decision, packed ? pick_packed : pick_distributed);
}
