/* Taking a node's pods of lower priority away for a moment. */
#ifndef POLICIES_KUBE_TENANTS_H
#define POLICIES_KUBE_TENANTS_H

#include "migpolicy/preemption.h"

/* Release those below `priority`, point to them and return how many. */
size_t tenants_lift(const struct mig_tenancy *tenancy, uint32_t node, int32_t priority,
                    struct mig_tenant **lifted);
void tenants_put_back(const struct mig_tenancy *tenancy, const struct mig_tenant *tenants,
                      size_t count);

#endif
