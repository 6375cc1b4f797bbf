/* What a cluster's GPUs hold and have left, and who holds it. */
#ifndef SIM_STATUS_CAPACITY_H
#define SIM_STATUS_CAPACITY_H

#include "sim/status/status.h"

/* Set `gpus`, `room` and `teams`. The residents and the pending pods must be there. */
void capacity_count(struct status *status);

/* Add what the node has left to an array of struct room. */
void capacity_add_room(const struct status *status, uint32_t node, GArray *room);

/* Has the node a device of one of these profiles, or could it cut one? */
bool node_has_profiles(const struct mig_node_spec *node, uint32_t profiles);

#endif
