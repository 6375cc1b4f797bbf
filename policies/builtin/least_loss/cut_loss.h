/* The loss from cutting an instance: the time for which it keeps blocks of slices from other pods.
 * A free block is lost for the pod's whole life. A block that other pods obstruct already is lost
 * only if this pod outlives them, which is less likely the older they are. */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_CUT_LOSS_H
#define POLICIES_BUILTIN_LEAST_LOSS_CUT_LOSS_H

#include "policies/builtin/least_loss/cut_terms.h"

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

const struct cuts *cut_losses_cuts(const struct cut_losses *losses, uint32_t type, unsigned state,
                                   unsigned profile);

/* Bring the prices up to date with the cluster, before either of the next two. */
void cut_losses_catch_up(struct cut_losses *losses);

const price_pair *cut_losses_prices(const struct cut_losses *losses, uint32_t type);

struct gpu_loss {
    uint32_t gpu;
    float loss;
};

/* Of some GPUs of one type and state, the lowest of those that lose least. A gain counts as no
 * loss. */
struct gpu_loss cut_loss_least_on(struct cut_losses *losses, uint32_t type, const struct cuts *cuts,
                                  const uint32_t *gpus, size_t count);

#endif
