/* A dump is mostly pods. A search of its text tells how far the reader of nodes has to parse it. */
#ifndef TRACES_KUBE_NODES_LAST_NODE_H
#define TRACES_KUBE_NODES_LAST_NODE_H

#include "traces/input/stream.h"

/* Sets `*line` to one after which no Node, ResourceSlice, DeviceClass or DeviceTaintRule begins,
 * unless it is in a list of its own kind that began before. Reads the stream to its end. */
bool last_node_line(struct stream *stream, size_t *line, GError **error);

#endif
