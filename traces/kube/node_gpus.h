/* A Node's GPUs, from what it offers, its labels, and the keys of its file's entry. */
#ifndef TRACES_KUBE_NODE_GPUS_H
#define TRACES_KUBE_NODE_GPUS_H

#include "traces/nodes/plugin_choice.h"

/* What a file's entry says of its nodes. Each may be zero. */
struct node_hints {
    const char *product; /* These two count where the labels are missing or do not add up. */
    int64_t gpus;
    const struct mig_label *labels;
    size_t label_count;
    const struct plugin_choice *configs;
};

/* Set the model, GPUs and plugin config of a node whose name and labels have been read.
 * `capacity` may be NULL. */
bool node_gpus_infer(struct loader *loader, const struct node_hints *hints,
                     const struct value *allocatable, const struct value *capacity,
                     struct mig_node_spec *node, GError **error);

#endif
