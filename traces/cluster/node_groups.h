/* An entry of `cluster` that describes a group of equal nodes. */
#ifndef TRACES_CLUSTER_NODE_GROUPS_H
#define TRACES_CLUSTER_NODE_GROUPS_H

#include "traces/loader/loader.h"
#include "traces/model/node.h"

bool node_group_read(struct loader *loader, const struct value *group, GError **error);

/* A node of a group or of a CSV list, with what a real Node would have besides: the labels for its
 * name and for its GPU `product`, and unlimited ephemeral storage. */
struct mig_node_spec node_described(const struct loader *loader, const struct mig_node_spec *node,
                                    const char *product);

/* Add that to the inventory. */
bool node_add_described(struct loader *loader, const struct mig_node_spec *node,
                        const char *product, struct location at, GError **error);

/* Add `count` more nodes like those of a group that has a pattern, numbered on from its last. */
bool node_group_grow(struct loader *loader, struct node_group group, guint count,
                     struct location at, GError **error);

#endif
