/* Every trial is an exact fit on the cluster itself, so on dynamic MIG a pod is a victim only if
 * its slices stand in the way of every legal start that is left. */
#include "migpolicy/preemption.h"

#include <stdlib.h>

#include "policies/builtin/builtin.h"
#include "policies/context.h"
#include "policies/kube/dra.h"
#include "policies/kube/tenants.h"

#define FEWEST_CANDIDATES 100
#define CANDIDATE_PERCENT 10
#define HARMS 6

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int most_important_first(const void *a, const void *b)
{
    const struct mig_tenant *first = a;
    const struct mig_tenant *second = b;

    if (first->pod->priority != second->pod->priority)
        return compare(second->pod->priority, first->pod->priority);
    return first->started_ms != second->started_ms
               ? compare(first->started_ms, second->started_ms)
               : compare(first->start_order, second->start_order);
}

bool mig_scheduler_preempts(struct mig_scheduler *scheduler)
{
    const struct mig_policy *policy = scheduler_placement_context(scheduler)->policy;

    return policy == &policy_kube_default || policy == &policy_kube_scheduler;
}

/* The scheduler's trial removes pods but not their claims, so it never frees a claimed device. */
static bool is_worth_a_trial(const struct mig_cluster *cluster, const struct mig_pod *pod,
                             uint32_t node)
{
    return !pod->bound && bitset_has(pod->request->allowed, node) &&
           (!dra_serves(cluster, pod->request, node) ||
            fit_devices(cluster, pod->request, node, false));
}

static struct mig_eviction find_victims(const struct mig_tenancy *tenancy,
                                        const struct mig_pod *pod, uint32_t node)
{
    struct mig_eviction eviction = {.node = node};
    size_t lifted = is_worth_a_trial(tenancy->cluster, pod, node)
                        ? tenants_lift(tenancy, node, pod->priority, &eviction.victims)
                        : 0;

    if (!lifted || !mig_scheduler_fits(tenancy->scheduler, pod, node)) {
        tenants_put_back(tenancy, eviction.victims, lifted);
        return eviction;
    }
    qsort(eviction.victims, lifted, sizeof *eviction.victims, most_important_first);
    for (size_t i = 0; i < lifted; i++) {
        struct mig_tenant tenant = eviction.victims[i];

        tenants_put_back(tenancy, &tenant, 1);
        if (mig_scheduler_fits(tenancy->scheduler, pod, node))
            continue;
        mig_cluster_release(tenancy->cluster, tenant.pod, &tenant.held);
        eviction.victims[i] = eviction.victims[eviction.victim_count];
        eviction.victims[eviction.victim_count++] = tenant;
    }
    tenants_put_back(tenancy, eviction.victims, eviction.victim_count);
    return eviction;
}

/* Compared from the first value on; less is better. */
struct harm {
    int64_t values[HARMS];
};

static struct harm harm_of(const struct mig_eviction *eviction)
{
    const struct mig_tenant *top = eviction->victims;
    int64_t priorities = 0;

    for (size_t i = 0; i < eviction->victim_count; i++)
        priorities += (int64_t)eviction->victims[i].pod->priority - INT32_MIN;
    return (struct harm){{top->pod->priority, priorities, (int64_t)eviction->victim_count,
                          -top->started_ms, -top->start_order, eviction->node}};
}

static bool is_less(const struct harm *a, const struct harm *b)
{
    for (size_t i = 0; i < HARMS; i++)
        if (a->values[i] != b->values[i])
            return a->values[i] < b->values[i];
    return false;
}

struct mig_eviction mig_preemption_choose(const struct mig_tenancy *tenancy,
                                          const struct mig_pod *pod, uint32_t first_node)
{
    uint32_t node_count = tenancy->cluster->node_count;
    uint32_t wanted = node_count * CANDIDATE_PERCENT / 100;
    struct mig_eviction none = {.node = MIG_NO_NODE};
    struct harm least = {{INT64_MAX}};
    uint32_t best = MIG_NO_NODE;

    wanted = wanted > FEWEST_CANDIDATES ? wanted : FEWEST_CANDIDATES;
    for (uint32_t i = 0; wanted && i < node_count; i++) {
        struct mig_eviction eviction =
            find_victims(tenancy, pod, (first_node % node_count + i) % node_count);

        if (!eviction.victim_count)
            continue;

        struct harm harm = harm_of(&eviction);

        wanted--;
        if (is_less(&harm, &least)) {
            least = harm;
            best = eviction.node;
        }
    }
    return best == MIG_NO_NODE ? none : find_victims(tenancy, pod, best);
}

size_t mig_preemption_first_helped(const struct mig_tenancy *tenancy,
                                   const struct mig_pod *const *pods, size_t count, uint32_t node)
{
    struct mig_tenant *tenants = NULL;

    for (size_t at = 0; at < count; at++) {
        size_t lifted = tenants_lift(tenancy, node, pods[at]->priority, &tenants);

        if (!lifted)
            break;
        while (at < count && !mig_scheduler_fits(tenancy->scheduler, pods[at], node))
            at++;
        tenants_put_back(tenancy, tenants, lifted);
        if (at < count && is_worth_a_trial(tenancy->cluster, pods[at], node))
            return at;
    }
    return count;
}
