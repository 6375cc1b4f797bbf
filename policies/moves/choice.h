/* Turns the outlines of a search into the plan that leaves the most useful room behind. */
#ifndef POLICIES_MOVES_CHOICE_H
#define POLICIES_MOVES_CHOICE_H

#include "policies/moves/search.h"

/* NULL if there is no memory. */
struct choice *choice_create(struct search *search);
void choice_destroy(struct choice *choice); /* Accepts NULL. */

/* Sets all but `plan->certain`. False if the cluster itself accepts none of the outlines. */
bool choice_make(struct choice *choice, int64_t work, struct mig_plan *plan);

#endif
