/* How many of a queue's next heads would fail as things stand, without trying each.
 *
 * A line remembers, for each flavor, one request that was out of reach when it was last looked at.
 * Each subtree of lines knows the least such request by pair, and is passed over while all of those
 * are still out of reach. A queue whose lines were all hopeless remembers how much of each such
 * pair would have to be available, until a line joins or its own use of that pair changes. */
#ifndef SIM_KUEUE_HOPELESS_H
#define SIM_KUEUE_HOPELESS_H

#include "sim/kueue/state.h"

#define ALL_HOPELESS UINT32_MAX

struct lookahead *lookahead_create(struct kueue *kueue); /* In its arena. */

/* Each of so many heads would neither fit, nor find victims, nor be left with a cursor. */
uint32_t hopeless_heads(struct lookahead *lookahead, struct cluster_queue *queue);

#endif
