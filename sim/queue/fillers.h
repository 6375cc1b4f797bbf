/* The pods behind a reservation that backfill tries, in the order of the queue. A line's first pod
 * is tried, and if that stays, its pods that end in time, until one of those stays too.
 *
 * Those that sim/queue/gaps.h denies are left out. The lines of each kind are in a tree by CPU,
 * memory and order, which knows their run lengths, and a round opens a branch only when its first
 * pod's turn comes. */
#ifndef SIM_QUEUE_FILLERS_H
#define SIM_QUEUE_FILLERS_H

#include "sim/queue/reservation.h"

struct fillers *fillers_create(struct engine *engine, const struct waiting *waiting,
                               struct reservation *reservation); /* In the engine's arena. */

/* Call these after waiting_add() and waiting_remove(). `length_ms` may be NO_END. */
void fillers_add(struct fillers *fillers, const struct pod_record *pod, int64_t length_ms,
                 bool may_share);
void fillers_remove(struct fillers *fillers, const struct pod_record *pod);

/* Begin a round. Unless it is for lines that fit `anywhere`, those that fit no noted node may be
 * left out. */
void fillers_begin(struct fillers *fillers, bool anywhere);

/* Leave out none of the line's pods for the rest of the round. */
void fillers_insist(struct fillers *fillers, uint32_t line);

struct pod_record *fillers_next(struct fillers *fillers); /* NULL ends the round. */

#endif
