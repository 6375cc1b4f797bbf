/* The lines for which no finishes would make room. Backfill need not try them again until a node
 * changes, or a pod leaves that the forecast took to stay, or evictions would help them. */
#ifndef SIM_QUEUE_PARKING_H
#define SIM_QUEUE_PARKING_H

#include "sim/queue/waiting.h"

struct parking *parking_create(struct engine *engine, struct waiting *waiting); /* In its arena. */

/* False if the line has other hopes, such as its peers, and is left as it is. */
bool parking_admit(struct parking *parking, uint32_t line);
void parking_release(struct parking *parking, uint32_t line); /* If it is parked. */
void parking_note_leaving(struct parking *parking, uint32_t line, uint32_t pod);

/* A pass goes through the queue from its front. */
void parking_begin_pass(struct parking *parking);

/* As waiting_first_line(), once the lines with new hope are released. Those of them that the pass
 * has left behind are set aside. */
uint32_t parking_next_line(struct parking *parking);

#endif
