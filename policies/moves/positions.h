/* Gives the pods that come to a node their devices, and says what the node's room is then worth. */
#ifndef POLICIES_MOVES_POSITIONS_H
#define POLICIES_MOVES_POSITIONS_H

#include "policies/moves/draft.h"

#define NO_ARRANGEMENT INT64_MIN

/* Fill in `places[i]` for each mover i that comes to the node, all but the replicas. Each must have
 * room for its devices. Returns how much more the node's free room is worth than before the plan,
 * or NO_ARRANGEMENT. */
int64_t positions_arrange(struct draft *draft, const struct draft_node *node,
                          struct mig_decision *places);

#endif
