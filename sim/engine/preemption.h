/* A pod that fits nowhere evicts pods of lower priority, as kube-scheduler chooses them, under
 * every policy alike. */
#ifndef SIM_ENGINE_PREEMPTION_H
#define SIM_ENGINE_PREEMPTION_H

#include "sim/engine/seams.h"

/* NULL if the scenario turns it off, or no pod could preempt another. */
struct preemption *preemption_create(struct engine *engine);

bool preemption_is_on(const struct engine *engine);
bool preemption_is_open_to(const struct engine *engine, const struct compiled_shape *shape);

/* The node on which it evicted pods, or MIG_NO_NODE. */
uint32_t preemption_make_room(struct engine *engine, struct pod_record *pod);

/* Leave the random draws as if it had found no victims so many times. */
void preemption_skip_failures(const struct engine *engine, uint32_t count);

/* Would evictions on the node make room for the pod? These two need preemption to be on. */
bool preemption_would_help(const struct engine *engine, const struct mig_pod *pod, uint32_t node);

/* Much quicker. If it is false, they would help no pod of the request, whatever its peers, that has
 * no higher priority and needs no less CPU and memory. */
bool preemption_may_help(const struct engine *engine, const struct mig_pod *pod, uint32_t node);

/* mig_scheduler_explain(), which under the kube policies also says why evicting would not help. */
bool preemption_explain(const struct engine *engine, const struct mig_pod *pod, char *text,
                        size_t size);

#endif
