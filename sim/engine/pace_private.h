/* How much of its work a bound pod has done, and when it will end. */
#ifndef SIM_ENGINE_PACE_PRIVATE_H
#define SIM_ENGINE_PACE_PRIVATE_H

#include "sim/engine/state.h"

static inline const struct lifecycle *rules_of(const struct engine *engine,
                                               const struct pod_record *pod)
{
    return &shape_of(engine, pod)->traits->life;
}

static inline int64_t job_deadline_ms(const struct engine *engine, const struct pod_record *pod)
{
    int64_t lifetime_ms = rules_of(engine, pod)->lifetime_ms;

    return lifetime_ms ? pod_at(engine->pods, pod->number)->arrival_ms + lifetime_ms : NO_END;
}

/* From now on its `pace` and `ran_ms` are kept. */
void pace_make_uneven(struct pod_record *pod);

int64_t pace_time_left_ms(const struct pod_record *pod);

/* Set `ends_ms`, for a pod that works at its present rate from `from_ms` on. */
static inline void pace_plan_end(const struct engine *engine, struct pod_record *pod,
                                 int64_t from_ms)
{
    int64_t deadline_ms = rules_of(engine, pod)->deadline_ms;
    int64_t limit_ms =
        MIN(job_deadline_ms(engine, pod), deadline_ms ? pod->accepted_ms + deadline_ms : NO_END);
    int64_t done_ms = pod->left_ms == RUNS_TO_THE_END
                          ? NO_END
                          : from_ms + (pod->is_uneven ? pace_time_left_ms(pod) : pod->left_ms);

    pod->ends_by_deadline = limit_ms < done_ms;
    pod->ends_ms = MIN(done_ms, MAX(limit_ms, engine->now_ms));
}

/* It has lost its place. What it has done is taken off `left_ms` if it `keeps_work`. */
void pace_stop(const struct engine *engine, struct pod_record *pod);

#endif
