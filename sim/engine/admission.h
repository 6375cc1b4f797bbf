/* The stages of admission that every run has: scheduling gates, and gangs. A gang is admitted when
 * its last member has come, and its members lose their places and give up together. */
#ifndef SIM_ENGINE_ADMISSION_H
#define SIM_ENGINE_ADMISSION_H

#include "sim/engine/life_cycle.h"

/* Take a bound pod off its node, and the rest of its gang with it. Their controllers recreate them
 * after the delay. `reason` must outlast the run. */
void pod_disrupt(struct engine *engine, struct pod_record *pod, enum pod_state end,
                 const char *reason, int64_t delay_ms);

/* As kubectl delete does, in whatever phase it is. */
void pod_delete(struct engine *engine, uint32_t number, const char *reason);

/* The gang has been placed, so the pods beyond its minimum may follow. */
void gang_release_followers(struct engine *engine, const struct gang *gang);

#endif
