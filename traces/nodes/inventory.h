/* The scenario's `cluster`: node groups and node files, into the loader's list of nodes. */
#ifndef TRACES_NODES_INVENTORY_H
#define TRACES_NODES_INVENTORY_H

#include "traces/loader.h"

#define MAX_NODES 200000
#define MAX_GPUS 1000000

#define NO_PRICE (-1.0)
#define MAX_PRICE 1e12

/* An entry of `cluster`, or nodes added to one later. */
struct node_group {
    const char *name; /* Empty for a file that was given none. */
    guint first;
    guint count;
    const struct mig_node_spec *pattern; /* NULL for a file. */
    const char *product;
    double price; /* Per node-hour. */
};

bool inventory_read(struct loader *loader, const struct value *cluster, GError **error);

bool inventory_add(struct loader *loader, const struct mig_node_spec *node, struct location at,
                   GError **error);

/* Add a node that the scenario describes, with what a real one would have besides: the labels for
 * its name and its GPU `product`, and room for ephemeral storage. */
bool inventory_add_described(struct loader *loader, const struct mig_node_spec *node,
                             const char *product, struct location at, GError **error);

struct mig_node_spec *inventory_node(const struct loader *loader, guint index);

/* Put the nodes from `first` on in the order of their names, with gpu-9 before gpu-10. */
void inventory_sort(struct loader *loader, guint first);

/* A node's index, or MIG_NO_NODE. */
uint32_t inventory_find(const struct loader *loader, const char *name);

/* The first group of that name; NULL, with an error that names the nearest, if there is none. */
const struct node_group *inventory_group(const struct loader *loader, struct field name,
                                         GError **error);

/* Add `count` more nodes like those of a group that has a pattern, numbered on from its last. */
bool inventory_grow(struct loader *loader, struct node_group group, guint count, struct location at,
                    GError **error);

/* When a node joins the cluster; 0 if it is there from the start. */
int64_t inventory_joins_ms(const struct loader *loader, guint node);

#endif
