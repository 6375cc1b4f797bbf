/* What the readers of pods need to know of the cluster's GPUs, worked out once. */
#ifndef TRACES_PODS_GPU_SURVEY_H
#define TRACES_PODS_GPU_SURVEY_H

#include "traces/loader.h"
#include "traces/sharing_schemes.h"

#define MAX_MODELS 64

/* The nodes that could give one scheme's parts. */
struct scheme_survey {
    bool any_scheme; /* No node has the scheme, so it is tried on the nodes that a scenario
                        describes. */
    bool has_own_nodes;
    uint32_t memory_unit_mib;
    uint32_t largest_mib;
    const char *unsized_node; /* One whose GPUs' memory is unknown, or NULL. */
};

struct gpu_survey {
    guint nodes_plus_one; /* How many it covers. */
    bool has_replicas;
    struct scheme_survey schemes[SCHEMES];
    const struct mig_model *models[MAX_MODELS]; /* Of the nodes that have a scheme. */
    size_t model_count;
    const char ***ids; /* By node and GPU, as far as pods have named them. */
};

const struct gpu_survey *gpu_survey(const struct loader *loader);

/* Number a node's undivided GPUs in the order in which pods name them. An `id` of NULL is one that
 * no other pod has. -1 if the node has no GPU left for it. */
int gpu_survey_number(const struct loader *loader, uint32_t node, const char *id);

#endif
