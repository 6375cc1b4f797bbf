/* A cluster's file of Nodes, ResourceSlices and DeviceClasses: YAML, JSON or described nodes. */
#ifndef TRACES_KUBE_NODES_NODE_OBJECTS_H
#define TRACES_KUBE_NODES_NODE_OBJECTS_H

#include "traces/gpus/plugin_choice.h"

/* What a file's entry says of its nodes. Each may be zero. */
struct node_hints {
    const char *product; /* This and `gpus` apply where the labels are missing or do not add up. */
    int64_t gpus;
    const struct mig_label *labels;
    size_t label_count;
    const struct plugin_choice *configs;
};

bool node_objects_read(struct loader *loader, struct stream *stream, const struct node_hints *hints,
                       GError **error);

#endif
