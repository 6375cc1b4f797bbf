/* Gives each instant of each wait in the queue a cause. Pods that ask for the same wait for the
 * same reason, so the work is per request and changed node, and none is done while nobody waits. */
#ifndef SIM_ENGINE_CAUSES_H
#define SIM_ENGINE_CAUSES_H

#include "sim/history.h"

/* Of so many waiting pods of a shape, which fit, how many does the policy decline? The queue holds
 * the others back. */
typedef uint32_t declined_f(void *data, uint32_t shape, uint32_t pods);

/* The times go into `history->causes`. */
struct causes *causes_create(struct history *history, declined_f *declined, void *data);
void causes_destroy(struct causes *causes); /* Accepts NULL. */

/* Only the time of a `counted` pod is added up. */
void causes_join(struct causes *causes, uint32_t shape, bool counted);
void causes_leave(struct causes *causes, uint32_t shape, bool counted);

void causes_note_node(struct causes *causes, uint32_t node);
void causes_set_obstacle(struct causes *causes, uint32_t node, enum cause obstacle);

/* Count the present state for so long. */
void causes_advance(struct causes *causes, int64_t elapsed_ms);

/* Right after that, for a shape that waits. CAUSE_QUEUE stands for "it fits". */
enum cause causes_of(const struct causes *causes, uint32_t shape);

#endif
