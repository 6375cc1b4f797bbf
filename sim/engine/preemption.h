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

/* Of `pods`, which have one priority, the first that evictions on the node would help; else
 * `count`. */
size_t preemption_first_helped(const struct engine *engine, const struct mig_pod *const *pods,
                               size_t count, uint32_t node);

/* mig_scheduler_explain(), which under the kube policies also says why evicting would not help. */
bool preemption_explain(const struct engine *engine, const struct mig_pod *pod, char *text,
                        size_t size);

#endif
