/* Pods and nodes as the FGD paper sees them: GPUs of 1,000 units, with no geometry. A MIG instance
 * or a replica counts as the share that it weighs. */
#ifndef POLICIES_BUILTIN_FGD_PAPER_TERMS_H
#define POLICIES_BUILTIN_FGD_PAPER_TERMS_H

#include "policies/context/context.h"

#define FGD_GPU 1000.0
#define FGD_LARGEST_CPU 128000.0
#define FGD_LARGEST_GPUS 8000.0

struct fgd_pod {
    int64_t cpu_milli;
    uint32_t gpus;
    double units; /* On each. */
};

struct fgd_node {
    int64_t cpu_milli;
    uint32_t gpu_count;
    double total;
    double free[MIG_MAX_GPUS_PER_NODE];
};

struct fgd_pod fgd_pod_of(const struct mig_cluster *cluster, const struct mig_pod *pod);

/* The same on one node, where an amount of memory may be a larger share. */
struct fgd_pod fgd_pod_on(const struct mig_cluster *cluster, const struct mig_pod *pod,
                          uint32_t node);
void fgd_node_of(const struct mig_cluster *cluster, uint32_t node, struct fgd_node *out);

/* Free CPU for a score. A node without a limit counts as the paper's largest, and empty. */
double fgd_free_cpu(const struct fgd_node *node);

/* Take the GPU that has least left; ties go to the lowest. */
bool fgd_allocate_tightest(struct mig_context *context, const struct mig_pod *pod,
                           struct mig_decision *decision);

#endif
