/* Finds the fewest running pods to move so that a waiting pod fits, and a new place for each of
 * them. Each call leaves the cluster as it was; moving is up to the caller. */
#ifndef MIGPOLICY_MOVES_H
#define MIGPOLICY_MOVES_H

#include "migpolicy/preemption.h"

#define MIG_EXACT_MOVES 3U /* Up to so many moves, every plan is considered. */
#define MIG_MAX_MOVES 64U
#define MIG_MAX_MEMBERS 128U /* For a larger gang there is no search. */
#define MIG_USUAL_EFFORT 1000000U

struct mig_planner;

/* A pod that waits, alone or as a member of a gang. */
struct mig_member {
    struct mig_pod pod;
    bool needs_own_node; /* No other member may share its node. */
};

struct mig_step {
    const struct mig_tenant *moved; /* NULL if the step is for a waiting pod, */
    size_t member;                  /* whose index this then is. */
    const struct mig_pod *pod;
    struct mig_decision to; /* A moved pod may get another place on the same node. */
};

/* To carry it out, release every moved pod, and then commit the steps in order. */
struct mig_plan {
    const struct mig_step *steps;
    size_t step_count;
    size_t move_count;
    /* With a plan: none is shorter, and it has at most MIG_EXACT_MOVES moves. Without one: the
     * search was not cut short, so there is none of up to that many. */
    bool certain;
};

/* The tenant as its controller would recreate it: not bound, and with all its constraints. NULL if
 * it must stay. The answer must last, and hold, for as long as the tenant stays where it is. */
typedef const struct mig_pod *mig_replacement_f(void *data, const struct mig_tenant *tenant);

/* `replacement` is given the tenancy's `data`. `budgets` may be NULL; here they are never exceeded,
 * and a pod under two of them stays. What the tenancy and the budgets point to must outlive the
 * planner. It follows commits and releases, but after a call of migpolicy/health.h make a new one.
 * NULL if there is no memory. */
struct mig_planner *mig_planner_create(const struct mig_tenancy *tenancy,
                                       mig_replacement_f *replacement,
                                       const struct mig_budgets *budgets);
void mig_planner_destroy(struct mig_planner *planner); /* Accepts NULL. */

/* Each of a call's searches, of which there are up to a dozen, is cut short after so many steps. A
 * step takes some tens of nanoseconds. */
void mig_planner_set_effort(struct mig_planner *planner, uint32_t steps);

/* For pods that must all fit at once. MIG_NO_PLACE if no plan of up to `most_moves` was found; if
 * they fit as things are, it has no moves. No pod of a higher priority than any of theirs is moved.
 * The plan lasts until the next call. */
enum mig_status mig_planner_plan(struct mig_planner *planner, const struct mig_member *members,
                                 size_t count, unsigned most_moves, struct mig_plan *plan);

#endif
