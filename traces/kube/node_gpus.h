/* A Node's GPUs, from the labels of GPU Feature Discovery and what is allocatable. */
#ifndef TRACES_KUBE_NODE_GPUS_H
#define TRACES_KUBE_NODE_GPUS_H

#include "traces/loader.h"

bool is_gpu_resource(const char *name);

/* Set the model, GPUs and plugin config of a node whose name and labels have been read. */
bool node_gpus_infer(struct loader *loader, const struct value *allocatable,
                     struct mig_node_spec *node, GError **error);

#endif
