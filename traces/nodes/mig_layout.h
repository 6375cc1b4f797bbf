/* The `mig` key of a node group. */
#ifndef TRACES_NODES_MIG_LAYOUT_H
#define TRACES_NODES_MIG_LAYOUT_H

#include "traces/loader.h"

/* Set `node->gpus` from `mig`, for the node's model and GPU count. */
bool mig_layout_read(struct loader *loader, const struct value *mig, struct mig_node_spec *node,
                     GError **error);

#endif
