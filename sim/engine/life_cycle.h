/* A pod's life: submitted, admitted, bound, running, ended. These are the steps that others ask
 * for. A pod's record is gone after its end, and any step may end other pods. */
#ifndef SIM_ENGINE_LIFE_CYCLE_H
#define SIM_ENGINE_LIFE_CYCLE_H

#include "sim/engine/seams.h"

/* The workload's next pod arrives. */
void pod_submit(struct engine *engine);

/* Take the pod through the stages of admission, and then to the queue. */
void pod_admit(struct engine *engine, struct pod_record *pod);

/* The same, but as a task of this kind. */
void pod_admit_later(struct engine *engine, struct pod_record *pod, int64_t at_ms,
                     enum task_kind kind);

/* For a stage of admission that holds the pod: say why. */
void pod_hold(struct engine *engine, struct pod_record *pod, enum cause cause);

/* Hand a pod that has been admitted to the queue's `submit`. */
void pod_offer_to_queue(struct engine *engine, struct pod_record *pod, bool follows_gang);

/* Put it in the queue, or take it out, with the rest of its gang. */
void pod_enqueue(struct engine *engine, struct pod_record *pod);
void pod_dequeue(struct engine *engine, struct pod_record *pod);

/* Its `held` has been committed, and it is out of the queue. */
void pod_bind(struct engine *engine, struct pod_record *pod);

/* Its kubelet takes it on and starts it, refuses it, or gets stuck. */
void pod_hand_to_kubelet(struct engine *engine, struct pod_record *pod);
bool pod_will_be_refused(const struct engine *engine, const struct pod_record *pod);

/* Its `ends_ms` has come. */
void pod_depart(struct engine *engine, struct pod_record *pod);

/* `reason` may be NULL, and must outlast the run, here and below. */
void pod_end(struct engine *engine, struct pod_record *pod, enum pod_state end, const char *reason);

/* Take one pod off its node, or out of the queue. Unless it is `for_good`, its controller recreates
 * it after the delay. Agents call pod_disrupt() of eviction.h instead. */
struct loss {
    enum pod_state end;
    const char *reason;
    int64_t delay_ms;
    bool for_good;
};

void pod_lose_place(struct engine *engine, struct pod_record *pod, struct loss loss);

/* Take a movable pod off its node for the sake of one that waits. The caller binds it again. */
void pod_leave_for(struct engine *engine, struct pod_record *pod, struct pod_record *waiting,
                   const char *reason);

enum controller pod_recreated_by(const struct engine *engine, const struct pod_record *pod);

/* The run is over. The record stays until the engine is destroyed. */
void pod_outlast_run(struct engine *engine, struct pod_record *pod);

#endif
