/* The pool of the node that a pod ran on, for a history that does not have the pod's affinity. */
#ifndef TRACES_KUBE_NODE_POOLS_H
#define TRACES_KUBE_NODE_POOLS_H

#include "traces/pods/shape_draft.h"

/* What sets a node apart from others of the cluster. Either may be NULL. */
struct node_pool {
    const struct mig_label *label;
    const struct mig_model *model;
};

/* One for each of the loader's nodes. */
const struct node_pool *node_pools_find(const struct loader *loader, struct arena *arena);

/* Keep a pod to the pool, unless it has a selector that chooses among nodes by itself. */
void node_pool_confine(struct node_pool pool, struct shape_draft *draft, struct arena *scratch);

#endif
