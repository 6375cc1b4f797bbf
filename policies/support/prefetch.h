/* On a large cluster, waiting for a node's memory takes longer than the work on it. */
#ifndef POLICIES_SUPPORT_PREFETCH_H
#define POLICIES_SUPPORT_PREFETCH_H

#include "migpolicy/cluster.h"

/* Start loading all that a release from this GPU, counted across the cluster, will touch. */
void cluster_prefetch(const struct mig_cluster *cluster, uint32_t node, uint32_t gpu);

#endif
