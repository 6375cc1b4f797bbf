/* What a pod asks for, under the names and in the units in which quotas count it. */
#ifndef TRACES_KUBE_QUOTAS_DEMAND_H
#define TRACES_KUBE_QUOTAS_DEMAND_H

#include "traces/kube/quotas/draft.h"

struct named_amount {
    const char *resource;
    double amount; /* CPU is in cores here, and a share of a GPU is a fraction. */
};

/* Overwrite an array of struct named_amount with the requests in the pod's spec. The devices of
 * its claims are not among those, and are added only `with_claims`. */
void demand_list(const struct loader *loader, const struct shape *shape, bool with_claims,
                 GArray *amounts);

/* In the units of struct pair_quota, rounded up as Kubernetes does; 0 if it is not listed. */
int64_t demand_of(const GArray *amounts, const char *resource);

/* Set the `requests` of a shape whose `queue` has been found. */
void demand_of_kueue(struct quota_draft *draft, const struct shape *shape, struct shape_quota *out);

#endif
