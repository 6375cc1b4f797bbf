/* How kube-scheduler spreads pods: the order in which it visits the nodes, and its default
 * PodTopologySpread score, which keeps replicas apart by node and by zone. */
#ifndef POLICIES_KUBE_SPREAD_H
#define POLICIES_KUBE_SPREAD_H

#include "policies/context/context.h"

/* List the nodes that have joined: one from each zone in turn, with zones in order of first
 * appearance. False for no memory. */
bool zones_order_nodes(const struct mig_cluster *cluster, uint32_t *order, uint32_t *count);

struct spread *spread_create(struct mig_context *context);

void spread_add(struct spread *spread, uint32_t owner, uint32_t node);
void spread_remove(struct spread *spread, uint32_t owner, uint32_t node);

/* Set `scores[i]`, from 0 to 100, for each of the feasible `nodes`. */
void spread_score(struct spread *spread, const struct mig_pod *pod, const uint32_t *nodes,
                  size_t count, int64_t *scores);

/* What one pod adds to a raw score, where the feasible nodes lie in so many domains. */
double spread_weight(double domains);

static inline int64_t spread_round(double raw)
{
    return ((int64_t)(2 * raw) + 1) / 2;
}

/* Turn raw scores into 0 to 100, the lowest best. One below 0 is left out, and becomes 0. */
void spread_normalize(int64_t *scores, size_t count);

#endif
