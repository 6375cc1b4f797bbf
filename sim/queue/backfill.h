/* The backfill queue. The first waiting pod gets a reservation, and a later one may start only if
 * it does not put that off. It knows every pod's duration exactly, and nothing of events to come.
 */
#ifndef SIM_QUEUE_BACKFILL_H
#define SIM_QUEUE_BACKFILL_H

#include "sim/engine/state.h"

struct backfill *backfill_create(const struct compiled *compiled);
void backfill_destroy(struct backfill *backfill); /* Accepts NULL. */

/* Call these as a pod or a gang's leader joins or leaves its line. */
void backfill_add(struct engine *engine, uint32_t line, uint32_t pod);
void backfill_remove(struct engine *engine, uint32_t line, uint32_t pod);

/* Try one that has just joined, or all. */
void backfill_submit(struct engine *engine, uint32_t line, uint32_t pod);
void backfill_serve(struct engine *engine);

/* Something other than a due finish has changed the cluster. `backfill` may be NULL. */
void backfill_forget_plans(struct backfill *backfill);

/* For a line that fits: is it the policy that holds it back? */
bool backfill_declines(const struct engine *engine, uint32_t line);

#endif
