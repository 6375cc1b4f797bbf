/* A cluster's file of Nodes, ResourceSlices and DeviceClasses: YAML, JSON or described nodes. */
#ifndef TRACES_KUBE_NODE_OBJECTS_H
#define TRACES_KUBE_NODE_OBJECTS_H

#include "traces/kube/node_gpus.h"

bool node_objects_read(struct loader *loader, struct stream *stream, const struct node_hints *hints,
                       GError **error);

#endif
