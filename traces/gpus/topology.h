/* The `topology` key of a node group: how its GPUs are linked. */
#ifndef TRACES_GPUS_TOPOLOGY_H
#define TRACES_GPUS_TOPOLOGY_H

#include "migpolicy/cluster.h"
#include "traces/input/value.h"

/* Set `node->pair_scores` as the device plugin scores links. `topology` may be NULL. */
bool topology_read(struct arena *arena, const struct value *topology, struct mig_node_spec *node,
                   GError **error);

#endif
