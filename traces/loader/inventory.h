/* The loader's list of nodes, and of the groups that they belong to. */
#ifndef TRACES_LOADER_INVENTORY_H
#define TRACES_LOADER_INVENTORY_H

#include "traces/loader/loader.h"
#include "traces/model/node.h"

bool inventory_add(struct loader *loader, const struct mig_node_spec *node, struct location at,
                   GError **error);

struct mig_node_spec *inventory_node(const struct loader *loader, guint index);

/* Put the nodes from `first` on in the order of their names, with gpu-9 before gpu-10. */
void inventory_sort(struct loader *loader, guint first);

/* A node's index, or MIG_NO_NODE. */
uint32_t inventory_find(const struct loader *loader, const char *name);

/* Would some group have a node of this name, if its count were large enough? */
bool inventory_group_could_have(const struct loader *loader, const char *name);

/* The first group of that name; NULL, with an error that names the nearest, if there is none. */
const struct node_group *inventory_group(const struct loader *loader, struct field name,
                                         GError **error);

/* Of a node's GPUs, against an H100 SXM; 0 if that is unknown. */
double inventory_speed(const struct loader *loader, guint node);

bool inventory_has_autoscaling(const struct loader *loader);

/* Is the node one that an autoscaled group can have? */
bool inventory_is_autoscaled(const struct loader *loader, guint node);

#define JOINS_ON_DEMAND INT64_MAX

/* When a node joins the cluster: 0 if it is there from the start, or JOINS_ON_DEMAND. */
int64_t inventory_joins_ms(const struct loader *loader, guint node);

#endif
