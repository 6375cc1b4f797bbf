/* What rules out 64 nodes at a time in a search. Many policies never search so, and a trial undoes
 * most of what it changes, so the filters are brought up to date only when they are used. */
#ifndef POLICIES_CLUSTER_NODE_FILTERS_H
#define POLICIES_CLUSTER_NODE_FILTERS_H

#include "policies/cluster/headroom.h"
#include "policies/support/change_log.h"
#include "policies/support/pool.h"

struct node_filters {
    const struct mig_cluster *cluster;
    const struct change_log *changed_nodes;
    uint64_t seen;
    size_t node_words;
    uint64_t *offering;        /* [profile][node_words]: nodes where one more can be had. */
    uint32_t *offered;         /* The same by node, as a mask of profiles. */
    uint64_t *busy;            /* Nodes whose GPUs hold anything. */
    struct headroom *headroom; /* [node_words] */
};

struct node_filters *node_filters_create(struct pool *pool, const struct mig_cluster *cluster,
                                         const struct change_log *changed_nodes);

void node_filters_catch_up(struct node_filters *filters);

static inline const struct node_filters *node_filters_now(struct node_filters *filters)
{
    if (filters->seen != filters->changed_nodes->count)
        node_filters_catch_up(filters);
    return filters;
}

#endif
