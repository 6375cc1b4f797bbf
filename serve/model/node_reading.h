/* Reads the excerpts of Nodes, ResourceSlices and DeviceClasses with the readers of files. */
#ifndef SERVE_MODEL_NODE_READING_H
#define SERVE_MODEL_NODE_READING_H

#include "serve/model/settings.h"
#include "traces/loader/loader.h"

/* Each array holds GRefStrings. */
struct node_excerpts {
    GPtrArray *classes;
    GPtrArray *nodes; /* Of arrays: a Node, and then its ResourceSlices. */
};

/* A node that cannot be read, perhaps because its slices are half published, is left out with a
 * warning of the loader. So the result is never NULL. */
struct loader *nodes_read(const struct node_excerpts *excerpts,
                          const struct serve_settings *settings);

#endif
