/* Asks the policy for a place, and binds the pod if there is one. Queues call these. */
#ifndef SIM_ENGINE_ATTEMPT_H
#define SIM_ENGINE_ATTEMPT_H

#include "sim/engine/life_cycle.h"

enum attempt {
    PLACED,
    NO_ROOM,
    DECLINED, /* It fits, but the policy will not have it. */
};

/* Try a pod, or the whole gang that it is in. If it is placed, it leaves the queue, and may even
 * have ended on return. */
enum attempt attempt_pod(struct engine *engine, struct pod_record *pod, bool may_preempt);

/* For a queue's `submit`: try it if `may_try`, and queue it unless it is placed. */
enum attempt attempt_or_enqueue(struct engine *engine, struct pod_record *pod, bool may_try);

/* attempt_pod() in two steps, for a pod that is in no gang. The first commits the policy's decision
 * on `wanted` within a trial of `engine->compiled->trial`. Roll that back, or keep it and bind. */
bool attempt_in_trial(struct engine *engine, struct pod_record *pod, const struct mig_pod *wanted);

/* Take a bound pod off its node, within the trial. */
void attempt_lift(const struct engine *engine, const struct pod_record *pod);

/* Commit a place that was chosen without the policy. If it is illegal, the run stops. */
bool attempt_commit(struct engine *engine, struct pod_record *pod,
                    const struct mig_decision *decision);

/* The place of the pod, or of each member of its gang, has been committed. */
void attempt_bind(struct engine *engine, struct pod_record *pod);

/* The first node that the policy could use for the pod now, or MIG_NO_NODE. */
uint32_t first_usable_node(const struct mig_cluster *cluster, const struct mig_scheduler *scheduler,
                           const struct mig_pod *pod);

/* Is there such a node? */
bool attempt_could_succeed(const struct engine *engine, const struct mig_pod *pod);

/* Fill an array of struct member_place for the pod's gang, or for the pod alone. */
void attempt_member_places(const struct engine *engine, const struct pod_record *pod,
                           GArray *places);

#endif
