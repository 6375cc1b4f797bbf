/* The stages of admission that every run has: scheduling gates, and gangs. A gang is admitted when
 * its last member has come, and its members lose their places and give up together. */
#ifndef SIM_ENGINE_ADMISSION_H
#define SIM_ENGINE_ADMISSION_H

#include "sim/engine/life_cycle.h"

/* The gang will not come back, and a member that comes after this ends as the others did. */
void gang_close(struct engine *engine, const struct gang *gang, enum pod_state end);

/* Then the pod ends when it comes to its gang's stage, and no stage before that need hold it. */
bool gang_has_given_up(const struct engine *engine, const struct pod_record *pod);

/* The gang has been placed, so the pods beyond its minimum may follow. */
void gang_release_followers(struct engine *engine, const struct gang *gang);

/* False once a member has ended. The others may be recreated, and then need less room. */
bool gang_is_whole(const struct engine *engine, const struct gang *gang);

#endif
