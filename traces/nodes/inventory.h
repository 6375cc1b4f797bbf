/* The scenario's `cluster`: node groups and node files, into the loader's list of nodes. */
#ifndef TRACES_NODES_INVENTORY_H
#define TRACES_NODES_INVENTORY_H

#include "traces/loader.h"

#define MAX_NODES 200000
#define MAX_GPUS 1000000

bool inventory_read(struct loader *loader, const struct value *cluster, GError **error);

bool inventory_add(struct loader *loader, const struct mig_node_spec *node, struct location at,
                   GError **error);

/* Add a node that the scenario describes, with what a real one would have besides: the labels for
 * its name and its GPU `product`, and room for ephemeral storage. */
bool inventory_add_described(struct loader *loader, const struct mig_node_spec *node,
                             const char *product, struct location at, GError **error);

/* A node's index, or MIG_NO_NODE. */
uint32_t inventory_find(const struct loader *loader, const char *name);

#endif
