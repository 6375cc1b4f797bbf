/* The nodes by the value of a label, so that a selector need not be matched against all of them. */
#ifndef POLICIES_CLUSTER_LABEL_INDEX_H
#define POLICIES_CLUSTER_LABEL_INDEX_H

#include "policies/cluster/cluster.h"

/* A chain of the nodes that have one value. */
struct label_holder {
    const struct label_holder *next;
    uint32_t node;
    uint32_t count; /* From here to the end. */
};

/* A NULL key stands for the node's name. NULL if no node has the value, or if the cluster's pool
 * has failed. The first call for a key reads it from every node. */
const struct label_holder *label_holders(struct mig_cluster *cluster, const char *key,
                                         const char *value);

#endif
