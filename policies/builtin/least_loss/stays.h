/* How much longer than a new pod the pods on a GPU will stay.
 *
 * That depends on their ages, which are counted in steps. So what was worked out for a GPU holds
 * exactly until the GPU changes, or one of its pods reaches another step. */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_STAYS_H
#define POLICIES_BUILTIN_LEAST_LOSS_STAYS_H

#include "policies/builtin/least_loss/forecast.h"

/* `forecast` must outlive it. */
struct stays *stays_create(struct mig_context *context, const struct forecast *forecast);

/* Ages are counted in placements, not in time. */
void stays_observe(struct stays *stays, enum mig_event event, const struct mig_decision *decision);

/* The GPU has changed. */
void stays_forget(struct stays *stays, uint32_t gpu);

/* By block, and for NO_BLOCK: 1 plus the stays of the pods in its way. The slices of `own_picks`
 * count as the oldest pod. The result lasts until the next call. */
const float *stays_by_block(struct stays *stays, uint32_t gpu, uint32_t own_picks);

#endif
