/* The FGD paper's baselines. Their scores are coarse, as in the published runs, so most choices are
 * ties. */
#include "policies/builtin/builtin.h"
#include "policies/builtin/fgd/paper_terms.h"
#include "policies/index/node_scores.h"

#define SCORE_LIMIT 1e9

/* Nodes far larger than the paper's would overflow. */
static int32_t truncated(double score)
{
    return (int32_t)(score < -SCORE_LIMIT  ? -SCORE_LIMIT
                     : score > SCORE_LIMIT ? SCORE_LIMIT
                                           : score);
}

/* BestFit and DotProd read only two sums of a node. */
struct by_sums {
    const struct mig_cluster *cluster;
    struct node_scores *scores;
    struct sums {
        double cpu_milli;
        double units;
    } * free; /* By node. */
    uint64_t seen;
    double wanted_units; /* Of the pod that is being placed, unless they depend on the node. */
};

static double units_of(struct fgd_pod pod)
{
    return pod.units * pod.gpus;
}

static double units_wanted(const struct by_sums *policy, const struct mig_pod *pod, uint32_t node)
{
    return pod->request->detailed ? units_of(fgd_pod_on(policy->cluster, pod, node))
                                  : policy->wanted_units;
}

static int32_t score_best_fit(struct mig_context *context, const struct mig_pod *pod, uint32_t node)
{
    const struct by_sums *policy = context->state;
    struct sums free = policy->free[node];
    double left = (free.cpu_milli - (double)pod->cpu_milli) / FGD_LARGEST_CPU * 0.5 +
                  (free.units - units_wanted(policy, pod, node)) / FGD_LARGEST_GPUS * 0.5;

    return truncated((1 - left) * 100);
}

static int32_t score_dot_product(struct mig_context *context, const struct mig_pod *pod,
                                 uint32_t node)
{
    const struct by_sums *policy = context->state;
    struct sums free = policy->free[node];
    double product =
        (free.cpu_milli / FGD_LARGEST_CPU) * ((double)pod->cpu_milli / FGD_LARGEST_CPU) +
        (free.units / FGD_LARGEST_GPUS) * (units_wanted(policy, pod, node) / FGD_LARGEST_GPUS);

    return truncated(100 * (1 - product / 2));
}

static void add_up_node(void *data, uint32_t node)
{
    struct by_sums *policy = data;
    struct fgd_node state;

    fgd_node_of(policy->cluster, node, &state);
    policy->free[node] = (struct sums){fgd_free_cpu(&state), state.total};
}

static uint32_t place_by_sums(struct mig_context *context, const struct mig_pod *pod)
{
    struct by_sums *policy = context->state;

    change_log_catch_up(&policy->cluster->changed_nodes, &policy->seen, add_up_node, policy);
    policy->wanted_units = units_of(fgd_pod_of(policy->cluster, pod));
    return node_scores_best(policy->scores, pod);
}

static void *create_by_sums(struct mig_context *context, score_node_f *score)
{
    struct by_sums *policy = POOL_NEW(&context->pool, struct by_sums, 1);

    if (!policy)
        return NULL;
    *policy = (struct by_sums){context->cluster, node_scores_create(context, score, NULL),
                               POOL_NEW(&context->pool, struct sums, context->cluster->node_count),
                               .seen = NEVER_CAUGHT_UP};
    if (policy->scores)
        node_scores_remember_nothing(policy->scores);
    return policy;
}

static int32_t larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* A GPU in use, then an untouched one of a node in use, then an untouched node. */
static int32_t score_packing(struct mig_context *context, const struct mig_pod *pod, uint32_t node)
{
    struct fgd_node state;
    double tightest = FGD_GPU;

    if (!pod->request->device_count)
        return 0;
    fgd_node_of(context->cluster, node, &state);
    if (state.total == FGD_GPU * state.gpu_count)
        return larger(33 - (int32_t)state.gpu_count, (int32_t)state.gpu_count);
    for (uint32_t gpu = 0; gpu < state.gpu_count; gpu++)
        if (state.free[gpu] < tightest &&
            fit_gpu_serves(context->cluster, pod->request, node, gpu, 0))
            tightest = state.free[gpu];
    return tightest == FGD_GPU ? larger(50 - (int32_t)pod->request->device_count, 33)
                               : 100 - (int32_t)tightest / 100;
}

static uint32_t place_packing(struct mig_context *context, const struct mig_pod *pod)
{
    return node_scores_best(context->state, pod);
}

static void *create_best_fit(struct mig_context *context)
{
    return create_by_sums(context, score_best_fit);
}

static void *create_dot_product(struct mig_context *context)
{
    return create_by_sums(context, score_dot_product);
}

static void *create_packing(struct mig_context *context)
{
    struct node_scores *scores = node_scores_create(context, score_packing, NULL);

    if (scores) {
        node_scores_ignore_cpu_above(scores, 0);
        node_scores_ignore_full_gpus(scores);
    }
    return scores;
}

#define BASELINE(policy_name, text, create_scores, place_pod)                                      \
    {                                                                                              \
        .abi = MIG_POLICY_ABI, .name = (policy_name), .summary = (text),                           \
        .create = (create_scores), .destroy = builtin_destroy, .place = (place_pod),               \
        .allocate = fgd_allocate_tightest                                                          \
    }

const struct mig_policy policy_fgd_best_fit =
    BASELINE("fgd-best-fit", "The FGD paper's BestFit: the node with least CPU and GPU left",
             create_best_fit, place_by_sums);
const struct mig_policy policy_fgd_dot_product = BASELINE(
    "fgd-dot-product", "Its DotProd: the smallest product of what is free and what is asked",
    create_dot_product, place_by_sums);
const struct mig_policy policy_fgd_gpu_packing =
    BASELINE("fgd-gpu-packing", "Its GpuPacking: GPUs in use first, then nodes in use",
             create_packing, place_packing);

/* GpuClustering keeps pods of one class together. Class 0 has parts of a GPU, class n has pods of n
 * GPUs, and the last also has all larger ones. */
#define CLASSES 17
#define STEP 25

struct clustering {
    struct node_scores *scores;
    uint32_t *classes; /* A mask for each node. */
    uint32_t (*pods)[CLASSES];
};

static unsigned class_of(const struct mig_cluster *cluster, const struct mig_pod *pod)
{
    struct fgd_pod wanted = fgd_pod_of(cluster, pod);

    return wanted.units < FGD_GPU ? 0 : wanted.gpus < CLASSES ? wanted.gpus : CLASSES - 1;
}

static int32_t score_clustering(struct mig_context *context, const struct mig_pod *pod,
                                uint32_t node)
{
    uint32_t classes = ((const struct clustering *)context->state)->classes[node];
    uint32_t own = BIT(class_of(context->cluster, pod));
    struct fgd_node state;

    if (!pod->request->device_count)
        return 0;
    fgd_node_of(context->cluster, node, &state);
    return STEP * (classes == own  ? 3
                   : classes & own ? 2
                                   : !classes) +
           (int32_t)(STEP * (FGD_LARGEST_GPUS - state.total)) / (int32_t)FGD_LARGEST_GPUS;
}

static uint32_t place_clustering(struct mig_context *context, const struct mig_pod *pod)
{
    return node_scores_best(((struct clustering *)context->state)->scores, pod);
}

static void observe_clustering(struct mig_context *context, enum mig_event event,
                               const struct mig_pod *pod, const struct mig_decision *decision)
{
    struct clustering *policy = context->state;
    unsigned class = class_of(context->cluster, pod);
    uint32_t *pods = &policy->pods[decision->node][class];

    if (!decision->device_count)
        return;
    *pods += event == MIG_POD_PLACED ? 1 : UINT32_MAX;
    policy->classes[decision->node] =
        (policy->classes[decision->node] & ~BIT(class)) | (*pods ? BIT(class) : 0);
}

static void *create_clustering(struct mig_context *context)
{
    struct clustering *policy = POOL_NEW(&context->pool, struct clustering, 1);

    if (!policy)
        return NULL;
    policy->classes = POOL_NEW(&context->pool, uint32_t, context->cluster->node_count);
    policy->pods = pool_calloc(&context->pool, context->cluster->node_count, sizeof *policy->pods);
    policy->scores = node_scores_create(context, score_clustering, policy->classes);
    if (policy->scores) {
        node_scores_ignore_cpu_above(policy->scores, 0);
        node_scores_ignore_full_gpus(policy->scores);
    }
    return policy;
}

const struct mig_policy policy_fgd_gpu_clustering = {
    .abi = MIG_POLICY_ABI,
    .name = "fgd-gpu-clustering",
    .summary = "Its GpuClustering: with the pods that ask for as many GPUs",
    .create = create_clustering,
    .destroy = builtin_destroy,
    .place = place_clustering,
    .allocate = fgd_allocate_tightest,
    .observe = observe_clustering,
};
