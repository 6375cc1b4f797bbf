/* Nodes in a policy's order of preference, as a tournament tree. A node is ranked again only after
 * it has changed, and only when the ranking is next used. */
#ifndef POLICIES_INDEX_NODE_RANKING_H
#define POLICIES_INDEX_NODE_RANKING_H

#include "policies/context/context.h"

/* The lowest `first` wins, then the lowest `second`, then the lowest node. */
struct rank {
    int64_t first;
    int64_t second;
    uint32_t offers; /* A mask; a node with 0 is left out. */
    uint32_t amount;
};

typedef struct rank rank_node_f(void *data, uint32_t node);

struct node_ranking *node_ranking_create(struct mig_context *context, rank_node_f *rank,
                                         void *data);

/* The best node that fits the pod, shares a bit with `offers` and has at least `amount`; or
 * MIG_NO_NODE. The last two only let the search skip hopeless parts of the tree. */
uint32_t node_ranking_best(struct node_ranking *ranking, const struct mig_context *context,
                           const struct mig_pod *pod, uint32_t offers, uint32_t amount);

/* The same for a pod that may use only a few nodes. That needs no ranking. */
uint32_t node_ranking_best_of_few(const struct mig_context *context, const struct mig_pod *pod,
                                  rank_node_f *rank, void *data, uint32_t offers, uint32_t amount);

/* The profiles that could serve a pod's first want, as `offers`; all, if it wants no device. */
static inline uint32_t offers_wanted_by(const struct mig_pod *pod)
{
    return pod->request->device_count ? pod->request->profiles_anywhere[0] : UINT32_MAX;
}

#endif
