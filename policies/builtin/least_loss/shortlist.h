/* The node for a pod that wants one instance, where only GPUs matter. Groups of alike GPUs are
 * taken in the order of their loss at the usual age, and their lowest GPUs make a shortlist. On
 * that the true ages decide. The search ends early once no group that is left could lose less at
 * any age. */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_SHORTLIST_H
#define POLICIES_BUILTIN_LEAST_LOSS_SHORTLIST_H

#include "policies/builtin/least_loss/cut_loss.h"
#include "policies/index/gpu_index.h"

#define SHORTLIST 16
#define PER_GROUP 8 /* But only one of a group that holds nothing. */

/* `losses` and `index` must outlive it. */
struct shortlist *shortlist_create(struct mig_context *context, struct cut_losses *losses,
                                   struct gpu_index *index);

/* The node whose GPU loses least, or MIG_NO_NODE. */
uint32_t shortlist_best_node(struct shortlist *shortlist, const struct mig_context *context,
                             const struct mig_pod *pod);

#endif
