/* What events do to nodes: faults, cordons, joins and changes of layout. */
#ifndef SIM_AGENTS_NODE_FAULTS_H
#define SIM_AGENTS_NODE_FAULTS_H

#include "sim/engine/seams.h"

/* Also takes the nodes that join later out of the cluster. */
struct faults *faults_create(struct engine *engine);

/* Do to the node at this position of its list what the event says. `draw` is a random number. */
void faults_apply(struct faults *faults, const struct event *event, uint32_t position,
                  uint64_t draw);

/* Is the node there, and has it been the same machine since then? */
bool faults_reach(const struct faults *faults, uint32_t node, int64_t at_ms);

/* Add the changes of layout that failed. */
void faults_conclude(const struct faults *faults, struct disruption *disruption);

#endif
