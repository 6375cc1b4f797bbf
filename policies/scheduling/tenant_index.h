/* Judges a node for preemption without lifting its pods. Each node has a list of steps: its room
 * once its least important tenant has gone, then the next one too, and so on.
 *
 * kube-scheduler spares the most important tenants first, for as long as the pod still fits. So the
 * first step at which the pod fits is that of its most important victim. This says whether the node
 * is a candidate, and gives a lower bound of the harm, which rules out most nodes. */
#ifndef POLICIES_SCHEDULING_TENANT_INDEX_H
#define POLICIES_SCHEDULING_TENANT_INDEX_H

#include "policies/scheduling/victims.h"
#include "policies/support/pool.h"

struct estimate {
    struct harm harm; /* At the least. Its violations and its node are always exact. */
    bool is_exact;
};

struct mig_tenant_index {
    struct mig_tenancy tenancy;
    const struct mig_budgets *budgets;
    int32_t *lowest_priorities; /* By node: no tenant has a lower one. */
    struct node_tenants *nodes;
    struct estimate *estimates; /* Scratch space, with one for each node. */
    struct pool pool;
};

/* For a node that its request allows. False if the pod would have no victim there. */
bool tenant_index_estimate(struct mig_tenant_index *index, const struct mig_pod *pod, uint32_t node,
                           struct estimate *out);

void tenant_index_make_exact(struct mig_tenant_index *index, const struct mig_pod *pod,
                             struct estimate *estimate);

#endif
