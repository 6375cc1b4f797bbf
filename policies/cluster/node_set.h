/* The nodes that a request may use. Requests with the same selectors, tolerations and models share
 * one set. Only nodes that have a label which the request insists on are matched against it. */
#ifndef POLICIES_CLUSTER_NODE_SET_H
#define POLICIES_CLUSTER_NODE_SET_H

#include "policies/cluster/cluster.h"

/* NULL if there is no memory. */
const struct node_set *node_set_find(struct mig_cluster *cluster,
                                     const struct mig_request_spec *spec);

/* Bring every `allowed` up to date with the node's service. */
void node_sets_refresh_node(struct mig_cluster *cluster, uint32_t node);

#endif
