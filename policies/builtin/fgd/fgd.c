/* Fragmentation Gradient Descent (Weng et al., USENIX ATC 2023), scored as in the paper's runs. */

#include "policies/builtin/builtin.h"
#include "policies/builtin/fgd/typical_pods.h"
#include "policies/index/node_scores.h"

#define TOP_SCORE 100
#define MEMO_SLOTS 1024

struct memo {
    double delta;
    int32_t score_plus_one;
};

struct fgd {
    struct node_scores *scores;
    struct typical_pods *typical; /* Made at the first decision, when the mix is known. */
    const struct mig_pod *pod;    /* While its device is picked. */
    uint32_t chosen_gpu;
    struct memo memos[MEMO_SLOTS]; /* The same few changes in fragmentation come again and again. */
};

/* The library links no libm. Halving until the series is short, and squaring back, is good to about
 * 1e-13; at 0, the one point where a score's step is hit exactly, it is exact. */
static double exponential(double x)
{
    double term = 1;
    double sum = 0;
    int halvings = 0;

    for (; x > 0.25 || x < -0.25; halvings++)
        x /= 2;
    for (int n = 1; n <= 12; n++)
        sum += term *= x / n;
    for (sum += 1; halvings > 0; halvings--)
        sum *= sum;
    return sum;
}

static int32_t score_trial(struct fgd *fgd, uint32_t type, double before,
                           const struct fgd_node *after)
{
    double delta = before - typical_pods_fragmentation(fgd->typical, type, after);
    struct memo *memo =
        &fgd->memos[(uint64_t)(int64_t)(delta * 64) * GOLDEN_GAMMA / (UINT64_MAX / MEMO_SLOTS + 1)];

    if (!memo->score_plus_one || memo->delta != delta)
        *memo = (struct memo){delta,
                              (int32_t)(1 / (1 + exponential(-(delta / FGD_GPU))) * TOP_SCORE) + 1};
    return memo->score_plus_one - 1;
}

static bool repeats_earlier_gpu(const struct mig_cluster *cluster, const struct mig_pod *pod,
                                uint32_t node, const struct fgd_node *state, uint32_t gpu)
{
    for (uint32_t earlier = 0; earlier < gpu; earlier++)
        if (state->free[earlier] == state->free[gpu] &&
            fit_gpu_serves(cluster, pod->request, node, earlier, 0))
            return true;
    return false;
}

/* Also sets `chosen_gpu` to the first that reaches the score, for a pod with one device. */
static int32_t score_node(struct mig_context *context, const struct mig_pod *pod, uint32_t node)
{
    struct fgd *fgd = context->state;
    struct fgd_pod wanted = fgd_pod_on(context->cluster, pod, node);
    struct fgd_node state;
    int32_t best = -1;

    fgd_node_of(context->cluster, node, &state);

    uint32_t type = context->cluster->nodes[node].status.type;
    double before = typical_pods_fragmentation(fgd->typical, type, &state);

    state.cpu_milli -= wanted.cpu_milli;
    state.total -= wanted.units * wanted.gpus;
    if (wanted.gpus != 1) {
        for (uint32_t gpu = 0; gpu < state.gpu_count; gpu++)
            for (; wanted.gpus && state.free[gpu] >= wanted.units; wanted.gpus--)
                state.free[gpu] -= wanted.units;
        return score_trial(fgd, type, before, &state);
    }
    for (uint32_t gpu = 0; gpu < state.gpu_count; gpu++) {
        double free = state.free[gpu];

        if (!fit_gpu_serves(context->cluster, pod->request, node, gpu, 0) ||
            repeats_earlier_gpu(context->cluster, pod, node, &state, gpu))
            continue;
        state.free[gpu] -= wanted.units;

        int32_t score = score_trial(fgd, type, before, &state);

        state.free[gpu] = free;
        fgd->chosen_gpu = score > best ? gpu : fgd->chosen_gpu;
        best = score > best ? score : best;
    }
    return best;
}

/* False for no memory. */
static bool learn_mix(struct mig_context *context)
{
    struct fgd *fgd = context->state;

    if (!fgd->typical && (fgd->typical = typical_pods_create(context)))
        node_scores_ignore_cpu_above(fgd->scores, typical_pods_most_cpu(fgd->typical));
    return fgd->typical != NULL;
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    return learn_mix(context) ? node_scores_best(((struct fgd *)context->state)->scores, pod)
                              : MIG_NO_NODE;
}

static size_t pick_chosen(struct mig_context *context, const struct mig_decision *so_far,
                          const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    const struct fgd *fgd = context->state;

    (void)nth_replica;
    if (options->device.gpu == options[count - 1].device.gpu)
        return 0;
    score_node(context, fgd->pod, so_far->node);
    for (size_t i = 0; i < count; i++)
        if (options[i].device.gpu == fgd->chosen_gpu)
            return i;
    return 0;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    if (pod->request->device_count != 1 || decision->node >= context->cluster->node_count ||
        !learn_mix(context))
        return fgd_allocate_tightest(context, pod, decision);
    ((struct fgd *)context->state)->pod = pod;
    return mig_allocate_by_picks(context, pod, decision, pick_chosen);
}

static void *create(struct mig_context *context)
{
    struct fgd *fgd = POOL_NEW(&context->pool, struct fgd, 1);

    if (fgd && (fgd->scores = node_scores_create(context, score_node, NULL)))
        node_scores_ignore_full_gpus(fgd->scores);
    return fgd;
}

const struct mig_policy policy_fgd = {
    .abi = MIG_POLICY_ABI,
    .name = "fgd",
    .summary = "Fragmentation Gradient Descent (ATC'23); it is told the workload's mix",
    .create = create,
    .destroy = builtin_destroy,
    .place = place,
    .allocate = allocate,
};
