/* The pods that kube-scheduler would evict from one node, and how it compares nodes by them. */
#ifndef POLICIES_SCHEDULING_VICTIMS_H
#define POLICIES_SCHEDULING_VICTIMS_H

#include "migpolicy/preemption.h"

/* A node on which evicting would make room. */
struct candidate {
    struct mig_eviction eviction;
    size_t violations; /* Victims that a disruption budget does not allow. */
};

/* By which candidates are compared, in this order. Less is better. */
enum criterion {
    HARM_VIOLATIONS,
    HARM_TOP_PRIORITY,
    HARM_PRIORITIES,
    HARM_VICTIMS,
    HARM_TOP_START,
    HARM_TOP_START_ORDER,
    HARM_NODE,
    CRITERIA
};

struct harm {
    int64_t values[CRITERIA];
};

int victims_most_important_first(const void *a, const void *b); /* Of two struct mig_tenant. */

/* Its node is MIG_NO_NODE if evicting would not help. `budgets` may be NULL. */
struct candidate victims_find(const struct mig_tenancy *tenancy, const struct mig_budgets *budgets,
                              const struct mig_pod *pod, uint32_t node);

struct harm victims_harm(const struct candidate *candidate); /* It must have a victim. */

static inline bool harm_is_less(const struct harm *a, const struct harm *b)
{
    for (size_t i = 0; i < CRITERIA; i++)
        if (a->values[i] != b->values[i])
            return a->values[i] < b->values[i];
    return false;
}

#endif
