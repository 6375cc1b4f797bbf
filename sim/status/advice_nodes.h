/* How many more nodes, like one that the cluster has, would let a remedy's pods all start. */
#ifndef SIM_STATUS_ADVICE_NODES_H
#define SIM_STATUS_ADVICE_NODES_H

#include "sim/status/remedy.h"

void advise_of_nodes(struct status *status, struct remedy *remedy);

#endif
