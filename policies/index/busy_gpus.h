/* The GPUs that hold something and have something left, grouped by how full they are and by what
 * they offer. The groups are brought up to date when they are used. */
#ifndef POLICIES_INDEX_BUSY_GPUS_H
#define POLICIES_INDEX_BUSY_GPUS_H

#include "policies/context/context.h"
#include "policies/index/gpu_set.h"

struct busy_gpus *busy_gpus_create(struct mig_context *context);

/* On the nodes that fit the pod, the fullest GPU that can give its first device, and the lowest of
 * equally full ones; or NO_GPU. With `busy_only`, a node fits only if the pod needs none of its
 * idle GPUs. */
uint32_t busy_gpus_fullest(struct busy_gpus *index, const struct mig_context *context,
                           const struct mig_pod *pod, bool busy_only);

#endif
