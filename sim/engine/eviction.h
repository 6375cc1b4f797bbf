/* How agents and preemption take a pod away, with what follows for its gang. */
#ifndef SIM_ENGINE_EVICTION_H
#define SIM_ENGINE_EVICTION_H

#include "sim/engine/life_cycle.h"

/* Take a bound pod off its node, and the rest of its gang with it. Their controllers recreate them
 * after the delay. `reason` must outlast the run. */
void pod_disrupt(struct engine *engine, struct pod_record *pod, enum pod_state end,
                 const char *reason, int64_t delay_ms);

/* Likewise for those of these pods that exist, in any phase. With one member of a gang they
 * include all. */
void pods_recall(struct engine *engine, const uint32_t *pods, uint32_t count, enum pod_state end,
                 const char *reason);

/* As kubectl delete does, in whatever phase it is. */
void pod_delete(struct engine *engine, uint32_t number, const char *reason);

#endif
