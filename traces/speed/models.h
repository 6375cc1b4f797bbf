/* The speeds of GPU models against an H100 SXM, where 0 stands for an unknown one. */
#ifndef TRACES_SPEED_MODELS_H
#define TRACES_SPEED_MODELS_H

#include "traces/loader/loader.h"
#include "traces/model/node.h"

#define LEAST_SPEED 0.001
#define MOST_SPEED 100

/* As measured. `product` may be NULL, or any name of the model. */
double model_default_speed(const struct mig_model *model, const char *product);

/* Of the scenario's first nodes of the model that `name` stands for, or else the default. */
double model_speed(const struct loader *loader, const char *name);

/* The key `speed` of a cluster entry is a number, or a map from models to numbers. Call this once
 * the entry's nodes have been read, since they may bring models. */
bool group_speed_check(const struct loader *loader, const struct node_group *group, GError **error);

/* Of a node of the group, or of its pattern. `group` may be NULL. */
double group_speed(const struct node_group *group, const struct mig_node_spec *node);

/* Work out what inventory_speed() gives, for every node that there is by now. */
void node_speeds_settle(struct loader *loader);

#endif
