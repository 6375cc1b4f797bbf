/* Evicting pods of lower priority, under the policies that do. */
#ifndef SIM_ENGINE_PREEMPTION_H
#define SIM_ENGINE_PREEMPTION_H

#include "sim/engine/state.h"

/* Does the policy preempt, and is there a pod that outranks another? */
bool preemption_applies(const struct engine *engine);

struct preemption *preemption_create(struct engine *engine);
void preemption_destroy(struct preemption *preemption); /* Accepts NULL. */

/* Evict what stands in the way of a pod that fits nowhere; false if that would not help. */
bool preemption_make_room(struct engine *engine, uint32_t pod);

/* The first line that could preempt on a noted node, if it comes before `line`; else `line`, which
 * may be NO_SHAPE. */
uint32_t preemption_first_line(struct engine *engine, uint32_t line);

/* The policy's words on why the pod has no place, as for mig_scheduler_explain(). */
bool preemption_explain(struct engine *engine, const struct mig_pod *pod, char *text, size_t size);

#endif
