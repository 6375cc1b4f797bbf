/* Gives each instant of each wait in the queue a cause. Pods that ask for the same wait for the
 * same reason, so the work is per request and changed node, and none is done while nobody waits. */
#ifndef SIM_CAUSES_CAUSES_H
#define SIM_CAUSES_CAUSES_H

#include "sim/figures/outcomes.h"

/* The times go to the pods' categories, and are complete after causes_destroy(). A pod that fits
 * gets the cause `if_it_fits`. */
struct causes *causes_create(struct outcomes *outcomes, enum cause if_it_fits);
void causes_destroy(struct causes *causes); /* Accepts NULL. */

/* Only the time of a `counted` pod is added up. */
void causes_join(struct causes *causes, uint32_t shape, bool counted);
void causes_leave(struct causes *causes, uint32_t shape, bool counted);

void causes_note_node(struct causes *causes, uint32_t node);
void causes_set_obstacle(struct causes *causes, uint32_t node, enum cause obstacle);

/* Count the present state for so long. */
void causes_advance(struct causes *causes, int64_t elapsed_ms);

/* Right after that: the policy, and not the queue, held back one counted pod of a shape; or all
 * those for which the shape stands in. */
void causes_blame_policy_for_one(struct causes *causes, uint32_t shape, int64_t elapsed_ms);
void causes_blame_policy_for_all(struct causes *causes, uint32_t shape, int64_t elapsed_ms);

/* Likewise after it, for a shape that waits. CAUSE_QUEUE stands for "it fits". */
enum cause causes_of(const struct causes *causes, uint32_t shape);

#endif
