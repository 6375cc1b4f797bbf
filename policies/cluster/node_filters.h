/* What rules out 64 nodes at a time in a search. Many policies never search so, and a trial undoes
 * most of what it changes, so the filters are brought up to date only when they are used. */
#ifndef POLICIES_CLUSTER_NODE_FILTERS_H
#define POLICIES_CLUSTER_NODE_FILTERS_H

#include "policies/cluster/cluster.h"
#include "policies/cluster/headroom.h"

struct node_filters {
    const struct mig_cluster *cluster;
    uint64_t seen;
    uint64_t *offering;        /* [profile][node_words]: nodes where one more can be had. */
    uint32_t *offered;         /* The same by node, as a mask of profiles. */
    uint64_t *busy;            /* Nodes whose GPUs hold anything. */
    struct headroom *headroom; /* [node_words] */
};

/* In the cluster's pool, once its nodes are counted. */
struct node_filters *node_filters_create(struct mig_cluster *cluster);

void node_filters_catch_up(struct node_filters *filters);

static inline const struct node_filters *node_filters_of(const struct mig_cluster *cluster)
{
    if (cluster->filters->seen != cluster->changed_nodes.count)
        node_filters_catch_up(cluster->filters);
    return cluster->filters;
}

#endif
