/* Putting pods on nodes and taking them off, and keeping the books in step. */
#ifndef SIM_ENGINE_BINDING_H
#define SIM_ENGINE_BINDING_H

#include "sim/engine/state.h"

/* Have the policy decide for `wanted`, which is the pod's request, and commit. False if it has no
 * place. The devices last until the next decision. */
bool binding_reserve(struct engine *engine, uint32_t pod, const struct mig_pod *wanted,
                     struct mig_decision *decision);

/* The same with the devices that the gang search would take, if they are all distinct. */
bool binding_reserve_plainly(struct engine *engine, uint32_t pod, const struct mig_pod *wanted,
                             struct mig_decision *decision);

/* Each follows a reservation. A confirmed member of a gang is not admitted yet. */
void binding_undo(struct engine *engine, uint32_t pod, const struct mig_decision *decision);
void binding_confirm(struct engine *engine, uint32_t pod, const struct mig_decision *decision);

/* Take a pod off its node, and let the waiting pods know. */
void binding_release(struct engine *engine, uint32_t pod, uint32_t shape,
                     const struct mig_decision *held);

/* Note the state in which the pod has ended. `reason` may be NULL, and must outlast the run. */
void binding_record_end(struct engine *engine, uint32_t pod, enum pod_state state,
                        const char *reason);

/* The device plugin's refusal of several replicas, in words; NULL if it lets the pod pass. */
const char *binding_refusal(const struct engine *engine, uint32_t shape,
                            const struct mig_decision *held);

/* A node has gained room, or may have. */
void binding_note_room(struct engine *engine, uint32_t node);

#endif
