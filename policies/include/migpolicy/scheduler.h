/* A placement policy and an allocation policy, paired and bound to a cluster. */
#ifndef MIGPOLICY_SCHEDULER_H
#define MIGPOLICY_SCHEDULER_H

#include "migpolicy/kubernetes.h"
#include "migpolicy/policy.h"

struct mig_scheduler;

struct mig_scheduler_spec {
    const struct mig_policy *placement;
    const struct mig_policy *allocation; /* NULL for the same as `placement`. */
    uint64_t seed;
    struct mig_kube_settings kube; /* What it points to must outlive the scheduler. */
};

enum mig_status mig_scheduler_create_for_abi(const struct mig_cluster *cluster,
                                             const struct mig_scheduler_spec *spec,
                                             struct mig_scheduler **out, uint32_t abi);

/* The cluster and the policies must outlive the scheduler. */
static inline enum mig_status mig_scheduler_create(const struct mig_cluster *cluster,
                                                   const struct mig_scheduler_spec *spec,
                                                   struct mig_scheduler **out)
{
    return mig_scheduler_create_for_abi(cluster, spec, out, MIG_POLICY_ABI);
}

void mig_scheduler_destroy(struct mig_scheduler *scheduler); /* Accepts NULL. */

/* Propose a place for the pod; MIG_NO_PLACE if it has to wait. The cluster does not change.
 * `decision->devices` belongs to the scheduler and lasts until the next call. */
enum mig_status mig_scheduler_decide(struct mig_scheduler *scheduler, const struct mig_pod *pod,
                                     struct mig_decision *decision);

/* After MIG_NO_PLACE: in how long the policy wants to see the pod again, or 0 if only after a
 * release. */
int64_t mig_scheduler_retry_ms(const struct mig_scheduler *scheduler);

/* Call this after each mig_cluster_commit() and mig_cluster_release() that succeeded. */
void mig_scheduler_observe(struct mig_scheduler *scheduler, enum mig_event event,
                           const struct mig_pod *pod, const struct mig_decision *decision);

/* The placement policy's own words on why the pod has no place now; false if it has none. */
bool mig_scheduler_explain(struct mig_scheduler *scheduler, const struct mig_pod *pod, char *text,
                           size_t size);

/* Is the node one that these policies could use for the pod now? Only a release on that node, or a
 * call of migpolicy/health.h, can turn the answer from no to yes, unless the pod minds its peers.
 */
bool mig_scheduler_fits(const struct mig_scheduler *scheduler, const struct mig_pod *pod,
                        uint32_t node);

/* Could mig_scheduler_fits() deny the request a node that mig_cluster_check() allows it, though the
 * node is not avoided? That is so if the policies will not give it one device twice. */
bool mig_scheduler_may_deny(const struct mig_scheduler *scheduler,
                            const struct mig_request *request);

/* Can the place of such a pod depend on which GPUs earlier trials touched, even those that the
 * scheduler was not told of? `least-loss` breaks ties between GPUs for MIG instances by that. */
bool mig_scheduler_minds_trials(const struct mig_scheduler *scheduler,
                                const struct mig_request *request);

/* Does it want no device, or whole GPUs of which any free ones will do? */
bool mig_request_wants_any_gpus(const struct mig_request *request);

/* What is known beforehand of the devices that a pod of some request gets on a given node. */
enum mig_foresight {
    MIG_UNFORESEEN,
    /* They depend on the node's GPUs alone, and a trial that is rolled back leaves no trace. */
    MIG_BY_GPUS_ALONE,
    /* They are whole GPUs or none, and may be any free ones. The only trace of a trial is in the
     * random stream, which moves by a distance that depends on the number of free GPUs alone. */
    MIG_ANY_FREE_GPUS,
    /* It is one of those that mig_scheduler_survey() sees. The only trace is in the stream. */
    MIG_ANY_ONE_DEVICE,
    /* The same, but the trace is what the policy learns from being asked and told. Unless it minds
     * trials, that does not depend on which device it chose. */
    MIG_ANY_ONE_DEVICE_LEARNT,
};

enum mig_foresight mig_scheduler_foresight(const struct mig_scheduler *scheduler,
                                           const struct mig_request *request);

/* What comes of asking for a pod's device on a node again and again, each time without the GPU of
 * the last answer, until one is accepted. */
struct mig_survey {
    bool may_be_accepted;
    bool draws_evenly; /* If none is, the stream moves by a distance that no draw decides. */
};

/* For a request of one device. `accepts` may try things out, but must not ask this scheduler. */
struct mig_survey mig_scheduler_survey(struct mig_scheduler *scheduler,
                                       const struct mig_request *request, uint32_t node,
                                       bool (*accepts)(void *data, const struct mig_decision *),
                                       void *data);

/* Leave the policy as if none had been accepted. Only for a pod that fits the node, and if the
 * policy learns or does not draw evenly. */
enum mig_status mig_scheduler_refuse_all(struct mig_scheduler *scheduler, const struct mig_pod *pod,
                                         uint32_t node);

/* Move the random stream of allocation by a distance, modulo 2^64, and return its position. */
uint64_t mig_scheduler_move_stream(struct mig_scheduler *scheduler, uint64_t distance);

/* Keep pods off a node, as if it fitted none, until this is called again with false. */
void mig_scheduler_avoid(struct mig_scheduler *scheduler, uint32_t node, bool avoid);

#endif
