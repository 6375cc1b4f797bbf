#include "policies/kube/tenants.h"

size_t tenants_lift(const struct mig_tenancy *tenancy, uint32_t node, int32_t priority,
                    struct mig_tenant **lifted)
{
    size_t all = tenancy->list(tenancy->data, node, lifted);
    size_t count = 0;

    for (size_t i = 0; i < all; i++) {
        struct mig_tenant tenant = (*lifted)[i];

        if (tenant.pod->priority < priority &&
            mig_cluster_release(tenancy->cluster, tenant.pod, &tenant.held) == MIG_OK) {
            (*lifted)[i] = (*lifted)[count];
            (*lifted)[count++] = tenant;
        }
    }
    return count;
}

void tenants_put_back(const struct mig_tenancy *tenancy, const struct mig_tenant *tenants,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        mig_cluster_restore(tenancy->cluster, tenants[i].pod, &tenants[i].held);
}
