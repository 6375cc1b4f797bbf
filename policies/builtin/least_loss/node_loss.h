/* What a node loses by taking a pod: room on the GPU that it uses, GPUs left without CPU or memory,
 * untouched GPUs that multi-GPU pods need, and the use of a scarce model. */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_NODE_LOSS_H
#define POLICIES_BUILTIN_LEAST_LOSS_NODE_LOSS_H

#include "policies/builtin/least_loss/cut_loss.h"

/* The terms of a node's loss that do not depend on which GPU the pod takes. */
struct node_estimate {
    const struct type_forecast *forecast;
    double usable_gpus; /* Free, less what is expected to go to waste. */
    uint32_t untouched;
    double cpu_milli; /* After. */
    double memory_bytes;
    double loss_before;
};

struct node_estimate estimate_node(const struct mig_cluster *cluster,
                                   const struct forecast *forecast, const struct mig_pod *pod,
                                   uint32_t node);

/* For a pod whose only device is this share, or the whole, of this GPU. */
double loss_by_share(const struct node_estimate *estimate, const struct mig_gpu_status *gpu,
                     uint32_t share);

/* With the best choice of GPUs, on a node that fits. */
double node_loss(const struct mig_cluster *cluster, const struct forecast *forecast,
                 struct cut_losses *cuts, const struct mig_pod *pod, uint32_t node);

#endif
