/* The loss from cutting an instance: the time for which it keeps blocks of slices from other pods.
 * A free block is lost for the pod's whole life. A block that other pods obstruct already is lost
 * only if this pod outlives them, which is less likely the older they are. */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_CUT_LOSS_H
#define POLICIES_BUILTIN_LEAST_LOSS_CUT_LOSS_H

#include "policies/builtin/least_loss/forecast.h"

/* `forecast` must outlive it. */
struct cut_losses *cut_losses_create(struct mig_context *context, const struct forecast *forecast);

/* The forecast has changed. */
void cut_losses_forget(struct cut_losses *losses);

/* Ages are counted in placements, not in time. */
void cut_losses_observe(struct cut_losses *losses, enum mig_event event,
                        const struct mig_decision *decision);

/* The best cut of a profile in a state, if the pods there are of the usual age. It ignores what is
 * free elsewhere, so it holds as long as the forecast. */
float cut_loss_by_state(struct cut_losses *losses, uint32_t type, unsigned state, unsigned profile);

/* The loss from one cut of one GPU. `move.before` may include the pod's earlier picks. */
float cut_loss_of_move(struct cut_losses *losses, uint32_t gpu, struct mig_move move);

/* For a pod that wants one instance: the node whose GPU loses least, or MIG_NO_NODE. */
uint32_t cut_losses_best_node(struct cut_losses *losses, struct mig_context *context,
                              const struct mig_pod *pod);

#endif
