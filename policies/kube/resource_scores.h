/* kube-scheduler's two scores that depend on what a node holds: NodeResourcesFit and
 * NodeResourcesBalancedAllocation. A score is worked out again only after its node has changed. */
#ifndef POLICIES_KUBE_RESOURCE_SCORES_H
#define POLICIES_KUBE_RESOURCE_SCORES_H

#include "policies/context/context.h"

#define MAX_SCORE 100 /* Of each of kube-scheduler's plug-ins. */

struct resource_scores *resource_scores_create(struct mig_context *context,
                                               const struct mig_kube_profile *profile);

/* Count a pod's padding on its node: `sign` is 1 when it is placed, and -1 when it leaves. */
void resource_scores_count(struct resource_scores *scores, const struct mig_pod *pod, uint32_t node,
                           int sign);

/* The weighted sum of both scores, worked out afresh. */
int32_t resource_scores_of_node(const struct resource_scores *scores, const struct mig_pod *pod,
                                uint32_t node);

/* Every such sum is at least 0 and less than this. SIZE_MAX if the profile does not promise it. */
size_t resource_scores_bound(const struct resource_scores *scores);

/* A hash of all that the scores read of a pod. */
uint64_t resource_scores_key(const struct resource_scores *scores, const struct mig_pod *pod);

/* By node: a hash of all that the scores read of it now, and of whether it has a free pod slot. */
const uint64_t *resource_scores_states(struct resource_scores *scores);

/* Set `totals[i]` to `base` plus the weighted sum of both scores for `nodes[i]`. */
void resource_scores_fill(struct resource_scores *scores, const struct mig_pod *pod,
                          const uint32_t *nodes, size_t count, int64_t base, int64_t *totals);

#endif
