/* The lines for which no finishes would make room. Backfill need not try them again until a node
 * changes, or a pod leaves that the forecast took to stay. */
#ifndef SIM_QUEUE_PARKING_H
#define SIM_QUEUE_PARKING_H

#include "sim/queue/waiting.h"

struct parking *parking_create(struct engine *engine, struct waiting *waiting); /* In its arena. */

/* False if the line has other hopes, such as preemption or its peers, and is left as it is. */
bool parking_admit(struct parking *parking, uint32_t line);
void parking_release(struct parking *parking, uint32_t line); /* If it is parked. */

/* Release all lines if there is new hope. Those that are ahead of `order` are set aside. */
void parking_review(struct parking *parking, uint64_t order);

#endif
