/* The troubles of each node, and what events do to it. */
#ifndef SIM_AGENTS_NODE_FAULTS_H
#define SIM_AGENTS_NODE_FAULTS_H

#include "sim/engine/state.h"

/* Also takes the nodes that join later out of the cluster. */
void nodes_create(struct engine *engine);
void nodes_destroy(struct nodes *nodes); /* Accepts NULL. */

/* Do to the node at this position of its list what the event says. `draw` is a random number. */
void nodes_strike(struct engine *engine, const struct event *event, uint32_t position,
                  uint64_t draw);

/* Bring the cluster in line with the node's troubles, some of which may just have ended. */
void nodes_do_refresh_task(struct engine *engine, uint32_t node);

/* A pod has left the node. */
void nodes_note_release(struct engine *engine, uint32_t node);

/* Does the kubelet get stuck on this pod, or is it stuck already? */
bool nodes_block_admission(struct engine *engine, const struct life *life);

bool nodes_is_blocked(const struct engine *engine, uint32_t node);

#endif
