/* Gangs in the queue. One joins when its last member has come, and is placed whole or not at all.
 */
#ifndef SIM_ENGINE_GANG_QUEUE_H
#define SIM_ENGINE_GANG_QUEUE_H

#include "sim/compiled/gangs.h"
#include "sim/engine/queueing.h"

struct gang_state *gang_states_create(const struct compiled *compiled); /* Free it with g_free(). */

/* A member has come. True if the gang is complete now. */
bool gang_gather(struct engine *engine, const struct gang *gang, uint32_t pod);

/* A pod beyond the gang's minimum has come. True if it may be queued now. */
bool gang_lets_follow(struct engine *engine, const struct gang *gang, uint32_t pod);

/* A member that has lost its place will come again. `gang` may be NULL. */
void gang_expect_member(struct engine *engine, const struct gang *gang);

/* A member has ended without running its course, and so do all the others. After the first of these
 * the caller ends them. */
void gang_mark_dissolved(struct engine *engine, const struct gang *gang, enum pod_state state);
void gang_dissolve(struct engine *engine, const struct gang *gang, enum pod_state state);

/* The member that stands in line for all. */
uint32_t gang_leader(const struct engine *engine, const struct gang *gang);

/* A place for each member that has not ended, or one for a pod that is in no gang. */
GArray *gang_places(const struct engine *engine, uint32_t pod);

enum attempt gang_try(struct engine *engine, const struct gang *gang);

#endif
