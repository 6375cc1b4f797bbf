/* A pod that minds its peers can come to fit a node where nothing has changed. This tells the queue
 * of such pods whenever a peer of theirs comes or goes. */
#ifndef SIM_ENGINE_PEER_CHANGES_H
#define SIM_ENGINE_PEER_CHANGES_H

#include "sim/engine/state.h"

/* Does nothing in a run where no pod minds its peers. */
void peer_changes_watch(struct engine *engine);

#endif
