/* A pod's life: queued, bound, admitted on its node, started, and ended in one way or another. */
#ifndef SIM_ENGINE_LIVES_H
#define SIM_ENGINE_LIVES_H

#include "sim/engine/state.h"

/* On the pod's arrival. */
void life_begin(struct engine *engine, uint32_t pod);

/* Close the books on the present phase, and open them on the next. */
void life_enter(struct engine *engine, struct life *life, enum phase phase, enum cause cause);

/* life_admit() has to follow, once the rest of its gang is bound too. */
void life_bind(struct engine *engine, struct life *life, const struct mig_decision *decision);

/* These may end the life, and free it. */
void life_admit(struct engine *engine, struct life *life);
void life_take_step(struct engine *engine, struct life *life);
void life_depart(struct engine *engine, struct life *life);
void life_give_up(struct engine *engine, struct life *life);

/* End it for good, in whatever phase. */
void life_end(struct engine *engine, struct life *life, enum pod_state state, const char *reason);

/* Take a bound pod off its node, with the rest of its gang. One that has a controller is recreated
 * after `delay_ms`; any other ends in `state`. */
void life_disrupt(struct engine *engine, struct life *life, enum pod_state state,
                  const char *reason, int64_t delay_ms);

/* At the end of the run: count the waits so far, and free all lives. */
void lives_close(struct engine *engine);

#endif
