/* The order in which a plan's pods take their places. It matters for affinity and spreading. */
#ifndef POLICIES_MOVES_ORDER_H
#define POLICIES_MOVES_ORDER_H

#include "policies/moves/draft.h"

/* Every mover has a node. Write their indexes in an order in which each passes the rules on peers,
 * as near to that of draft_sequence() as can be. False if none was found. */
bool order_find(struct draft *draft, uint8_t order[MOST_MOVERS]);

#endif
