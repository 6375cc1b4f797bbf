/* A request that may use only a few nodes, as by their host names, is best served by a look at each
 * of them. */
#ifndef POLICIES_SUPPORT_FEW_NODES_H
#define POLICIES_SUPPORT_FEW_NODES_H

#include "migpolicy/cluster.h"

#define MOST_FEW_NODES 16

struct few_nodes {
    const uint32_t *nodes; /* Rising. NULL if they are more, or over half of the cluster. */
    uint32_t count;
};

/* Those that pass its taints, selectors and models, whether in service or not. */
struct few_nodes request_few_nodes(const struct mig_request *request);

#endif
