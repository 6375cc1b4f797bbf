/* The key `autoscale` of a node group. */
#ifndef TRACES_CLUSTER_AUTOSCALE_H
#define TRACES_CLUSTER_AUTOSCALE_H

#include "traces/loader/loader.h"
#include "traces/model/node.h"

/* If the entry has the key, set the group's `autoscale`, and its `count` to the most nodes. */
bool autoscale_read(struct loader *loader, const struct value *entry, struct node_group *group,
                    GError **error);

#endif
