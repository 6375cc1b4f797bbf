/* The FGD paper's GpuClustering: pods that ask for the same number of GPUs go together. */
#include <stdlib.h>

#include "policies/builtin/builtin.h"
#include "policies/builtin/fgd/paper_terms.h"
#include "policies/index/node_scores.h"

/* Parts of a GPU, and then by whole GPUs; the last takes all that are larger. */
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

static int32_t score_node(struct mig_context *context, const struct mig_pod *pod, uint32_t node)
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

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    return node_scores_best(((struct clustering *)context->state)->scores, pod);
}

static void observe(struct mig_context *context, enum mig_event event, const struct mig_pod *pod,
                    const struct mig_decision *decision)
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

static void destroy(void *state)
{
    struct clustering *policy = state;

    node_scores_destroy(policy->scores);
    free(policy->classes);
    free(policy->pods);
    free(policy);
}

static void *create(struct mig_context *context)
{
    struct clustering *policy = malloc(sizeof *policy);
    size_t nodes = (size_t)context->cluster->node_count + 1;

    if (!policy)
        return NULL;
    policy->classes = calloc(nodes, sizeof *policy->classes);
    policy->pods = calloc(nodes, sizeof *policy->pods);
    policy->scores = node_scores_create(context, score_node, policy->classes);
    if (policy->scores)
        node_scores_ignore_cpu_above(policy->scores, 0);
    if (policy->classes && policy->pods && policy->scores)
        return policy;
    destroy(policy);
    return NULL;
}

const struct mig_policy policy_fgd_gpu_clustering = {
    .abi = MIG_POLICY_ABI,
    .name = "fgd-gpu-clustering",
    .summary = "Its GpuClustering: with the pods that ask for as many GPUs",
    .create = create,
    .destroy = destroy,
    .place = place,
    .allocate = fgd_allocate_tightest,
    .observe = observe,
};
