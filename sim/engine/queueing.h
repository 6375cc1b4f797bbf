/* The queue: pods join it, are tried in its order, and leave it. */
#ifndef SIM_ENGINE_QUEUEING_H
#define SIM_ENGINE_QUEUEING_H

#include "sim/engine/state.h"

enum attempt {
    PLACED,
    NO_ROOM,
    DECLINED, /* It fits, but the policy will not have it. */
};

/* A pod that is new or has been recreated. It is tried at once if the queue's order allows. */
void queue_submit(struct engine *engine, uint32_t pod);

/* Its gang has just been placed, so it is tried at once. */
void queue_follow_gang(struct engine *engine, uint32_t pod);

/* Try the waiting pods, after nodes have gained room. */
void queue_serve(struct engine *engine);

/* Try one pod or gang that stands in line. If it is placed, it leaves the queue. */
enum attempt queue_try(struct engine *engine, uint32_t pod, bool may_preempt);

/* Take a pod out of the queue, with the rest of its gang: to bind it, or because it gives up. */
void queue_leave(struct engine *engine, uint32_t pod);
void queue_withdraw(struct engine *engine, uint32_t pod);

bool queue_fits_somewhere(const struct engine *engine, const struct mig_pod *pod);

/* Is it the policy, and not the queue, that holds back this waiting pod, which fits? */
bool queue_is_declined(const struct engine *engine, uint32_t pod);

/* Give the coming stretch of time its causes. */
void queue_count_causes(struct engine *engine, int64_t elapsed_ms);

#endif
