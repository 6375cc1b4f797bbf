/* The choice of node for a pod that only the resource scores decide, without a look at each node.
 *
 * Sets of nodes are bits, in the order of the round. Each request has the set that has its devices,
 * and each size of pod has the set that lacks the CPU or memory, and a set for every score. The
 * sample is a stretch of the first without the second, and the best nodes are those of the
 * highest score that meets it. They come in the order of a plain search, so the same draw picks the
 * same one. Nodes come back to the same amounts again and again, so their scores are remembered. */
#ifndef POLICIES_KUBE_SCORE_LEVELS_H
#define POLICIES_KUBE_SCORE_LEVELS_H

#include "policies/kube/node_round.h"
#include "policies/kube/resource_scores.h"

struct score_levels *score_levels_create(struct mig_context *context,
                                         struct resource_scores *scores);

/* Choose among the first `wanted` nodes that fit, and move the round's start on. The pod must have
 * no peers. False, with nothing done, if its like come too seldom for the sets to pay. */
bool score_levels_choose(struct score_levels *levels, struct node_round *round,
                         const struct mig_pod *pod, uint32_t wanted, uint32_t *node);

#endif
