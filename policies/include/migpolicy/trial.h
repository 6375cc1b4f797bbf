/* Tries something out on a cluster: begin, lift and place pods, and then keep it or roll it back.
 * Trials nest, and the inner one ends first. */
#ifndef MIGPOLICY_TRIAL_H
#define MIGPOLICY_TRIAL_H

#include "migpolicy/scheduler.h"

struct mig_trial;

/* One serves any number of trials, one after the other. NULL if there is no memory. */
struct mig_trial *mig_trial_create(struct mig_cluster *cluster);
void mig_trial_destroy(struct mig_trial *trial); /* Accepts NULL. */

/* Returns the mark by which to end this trial. */
size_t mig_trial_begin(const struct mig_trial *trial);

/* Release a pod for now. On an error nothing has changed. The pod and the decision are copied, here
 * and below. */
enum mig_status mig_trial_lift(struct mig_trial *trial, const struct mig_pod *pod,
                               const struct mig_decision *held);

/* Commit a decision for now. `scheduler`, unless NULL, is told of it, and of a roll-back. */
enum mig_status mig_trial_place(struct mig_trial *trial, struct mig_scheduler *scheduler,
                                const struct mig_pod *pod, const struct mig_decision *decision);

/* Each ends the trial that began at `mark`. Rolling back undoes its steps, the latest first. */
void mig_trial_roll_back(struct mig_trial *trial, size_t mark);
void mig_trial_keep(struct mig_trial *trial, size_t mark);

#endif
