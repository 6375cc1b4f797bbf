/* A cluster's file of YAML or JSON: Nodes, ResourceSlices and DeviceClasses. */
#ifndef TRACES_KUBE_NODE_OBJECTS_H
#define TRACES_KUBE_NODE_OBJECTS_H

#include "traces/loader.h"

bool node_objects_read(struct loader *loader, struct stream *stream, GError **error);

#endif
