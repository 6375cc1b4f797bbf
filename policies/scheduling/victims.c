/* Pods are really released and restored on the cluster, so on dynamic MIG a pod is a victim only if
 * its slices block every legal start that is left. */
#include "policies/scheduling/victims.h"

#include <stdlib.h>

#include "policies/cluster/fit.h"
#include "policies/kube/dra.h"

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

int victims_most_important_first(const void *a, const void *b)
{
    const struct mig_tenant *first = a;
    const struct mig_tenant *second = b;

    if (first->pod->priority != second->pod->priority)
        return compare(second->pod->priority, first->pod->priority);
    return first->started_ms != second->started_ms
               ? compare(first->started_ms, second->started_ms)
               : compare(first->start_order, second->start_order);
}

static void swap(struct mig_tenant *a, struct mig_tenant *b)
{
    struct mig_tenant first = *a;

    *a = *b;
    *b = first;
}

/* Release the node's tenants below `priority`, point to them and return how many. This is no
 * mig_trial, because they return in another order than they left, and nothing may be allocated. */
static size_t lift(const struct mig_tenancy *tenancy, uint32_t node, int32_t priority,
                   struct mig_tenant **lifted)
{
    size_t all = tenancy->list(tenancy->data, node, lifted);
    size_t count = 0;

    for (size_t i = 0; i < all; i++) {
        struct mig_tenant *tenant = &(*lifted)[i];

        if (tenant->pod->priority < priority &&
            mig_cluster_release(tenancy->cluster, tenant->pod, &tenant->held) == MIG_OK)
            swap(tenant, &(*lifted)[count++]);
    }
    return count;
}

static void put_back(const struct mig_tenancy *tenancy, const struct mig_tenant *tenants,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        mig_cluster_restore(tenancy->cluster, tenants[i].pod, &tenants[i].held);
}

/* Add `change` to each budget that covers the tenant; true if one of them is then below zero. */
static bool adjust_budgets(const struct mig_budgets *budgets, const struct mig_tenant *tenant,
                           int32_t change)
{
    const uint32_t *covering = NULL;
    size_t count = budgets->covering(budgets->data, tenant, &covering);
    bool exceeded = false;

    for (size_t i = 0; i < count; i++)
        exceeded |= (budgets->allowed[covering[i]] += change) < 0;
    return exceeded;
}

/* Charge the budgets as if all the tenants went, in their order. Move those who exceed a budget to
 * the front and return how many they are. Both groups keep their order. */
static size_t move_violating_first(const struct mig_budgets *budgets, struct mig_tenant *tenants,
                                   size_t count)
{
    size_t violating = 0;

    for (size_t i = 0; i < count; i++)
        if (adjust_budgets(budgets, &tenants[i], -1))
            swap(&tenants[i], &tenants[violating++]);
    for (size_t i = 0; i < count; i++)
        adjust_budgets(budgets, &tenants[i], 1);
    if (violating)
        qsort(tenants + violating, count - violating, sizeof *tenants,
              victims_most_important_first);
    return violating;
}

/* kube-scheduler removes pods but not their claims, so it never frees a claimed device. Nor does it
 * look at a node that lacks only the pod's affinity. */
static bool evicting_may_help(const struct mig_cluster *cluster, const struct mig_pod *pod,
                              uint32_t node)
{
    return !pod->bound && bitset_has(pod->request->allowed, node) &&
           (!pod->request->peers ||
            mig_cluster_check(cluster, pod, node) != MIG_UNFIT_POD_AFFINITY) &&
           (!dra_serves(cluster, pod->request, node) ||
            fit_devices(cluster, pod->request, node, false));
}

/* Lift all of lower priority, and put back each one that leaves room for the pod. */
struct candidate victims_find(const struct mig_tenancy *tenancy, const struct mig_budgets *budgets,
                              const struct mig_pod *pod, uint32_t node)
{
    struct mig_tenant *tenants = NULL;
    size_t lifted = evicting_may_help(tenancy->cluster, pod, node)
                        ? lift(tenancy, node, pod->priority, &tenants)
                        : 0;

    if (!lifted || !mig_scheduler_fits(tenancy->scheduler, pod, node)) {
        put_back(tenancy, tenants, lifted);
        return (struct candidate){.eviction.node = MIG_NO_NODE};
    }
    qsort(tenants, lifted, sizeof *tenants, victims_most_important_first);

    size_t violating = budgets ? move_violating_first(budgets, tenants, lifted) : 0;
    size_t victims = 0;
    size_t violations = 0;

    for (size_t i = 0; i < lifted; i++) {
        put_back(tenancy, &tenants[i], 1);
        if (mig_scheduler_fits(tenancy->scheduler, pod, node))
            continue;
        mig_cluster_release(tenancy->cluster, tenants[i].pod, &tenants[i].held);
        swap(&tenants[i], &tenants[victims++]);
        violations += i < violating;
    }
    put_back(tenancy, tenants, victims);
    if (violations)
        qsort(tenants, victims, sizeof *tenants, victims_most_important_first);
    return (struct candidate){{node, tenants, victims}, violations};
}

struct harm victims_harm(const struct candidate *candidate)
{
    const struct mig_eviction *eviction = &candidate->eviction;
    const struct mig_tenant *top = eviction->victims;
    int64_t priorities = 0;

    for (size_t i = 0; i < eviction->victim_count; i++)
        priorities += (int64_t)eviction->victims[i].pod->priority - INT32_MIN;
    return (struct harm){{(int64_t)candidate->violations, top->pod->priority, priorities,
                          (int64_t)eviction->victim_count, -top->started_ms, -top->start_order,
                          eviction->node}};
}

size_t mig_preemption_first_helped(const struct mig_tenancy *tenancy,
                                   const struct mig_pod *const *pods, size_t count, uint32_t node)
{
    struct mig_tenant *tenants = NULL;

    for (size_t at = 0; at < count; at++) {
        size_t lifted = lift(tenancy, node, pods[at]->priority, &tenants);

        if (!lifted)
            break;
        while (at < count && !mig_scheduler_fits(tenancy->scheduler, pods[at], node))
            at++;
        put_back(tenancy, tenants, lifted);
        if (at < count && evicting_may_help(tenancy->cluster, pods[at], node))
            return at;
    }
    return count;
}
