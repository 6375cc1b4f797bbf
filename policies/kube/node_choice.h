/* kube-scheduler's choice of node: filter, sample, score. */
#ifndef POLICIES_KUBE_NODE_CHOICE_H
#define POLICIES_KUBE_NODE_CHOICE_H

#include "policies/context/context.h"

struct node_choice *node_choice_create(struct mig_context *context,
                                       const struct mig_kube_profile *profile);

/* False if there is no memory. */
bool node_choice_set_profile(struct mig_context *context, const struct mig_request *request,
                             const struct mig_kube_profile *profile);

bool node_choice_set_peer_profile(struct mig_context *context,
                                  const struct mig_kube_profile *profile,
                                  const struct mig_kube_peer_profile *peers);

/* The feasible nodes that were found, and their totals. It lasts until the next call. */
struct ranked_nodes {
    const uint32_t *nodes;
    const int64_t *totals;
    size_t count;
};

/* These work on the node_choice that is the context's state. Ranking moves on the point where the
 * next pod's sample of nodes begins. */
struct ranked_nodes node_choice_rank(struct mig_context *context, const struct mig_pod *pod);
uint32_t node_choice_place(struct mig_context *context, const struct mig_pod *pod);
void node_choice_observe(struct mig_context *context, enum mig_event event,
                         const struct mig_pod *pod, const struct mig_decision *decision);

#endif
