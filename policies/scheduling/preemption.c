/* kube-scheduler's preemption, for any policy. Pods are really released and restored on the
 * cluster, so on dynamic MIG a pod is a victim only if its slices block every legal start that is
 * left. */
#include "migpolicy/preemption.h"

#include <stdlib.h>

#include "policies/builtin/builtin.h"
#include "policies/kube/dra.h"
#include "policies/kube/failed_scheduling.h"
#include "policies/scheduling/scheduler.h"

#define FEWEST_CANDIDATES 100
#define CANDIDATE_PERCENT 10
#define CRITERIA 7

/* A node on which evicting would make room. */
struct candidate {
    struct mig_eviction eviction;
    size_t violations; /* Victims that a disruption budget does not allow. */
};

/* The criteria by which candidates are compared, in order. Less is better. */
struct harm {
    int64_t values[CRITERIA];
};

static bool is_kube(const struct mig_context *context)
{
    return context->policy == &policy_kube_default || context->policy == &policy_kube_scheduler;
}

bool mig_scheduler_preempts(struct mig_scheduler *scheduler)
{
    return is_kube(scheduler_placement_context(scheduler));
}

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
        qsort(tenants + violating, count - violating, sizeof *tenants, most_important_first);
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
static struct candidate find_victims(const struct mig_tenancy *tenancy,
                                     const struct mig_budgets *budgets, const struct mig_pod *pod,
                                     uint32_t node)
{
    struct mig_tenant *tenants = NULL;
    size_t lifted = evicting_may_help(tenancy->cluster, pod, node)
                        ? lift(tenancy, node, pod->priority, &tenants)
                        : 0;

    if (!lifted || !mig_scheduler_fits(tenancy->scheduler, pod, node)) {
        put_back(tenancy, tenants, lifted);
        return (struct candidate){.eviction.node = MIG_NO_NODE};
    }
    qsort(tenants, lifted, sizeof *tenants, most_important_first);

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
        qsort(tenants, victims, sizeof *tenants, most_important_first);
    return (struct candidate){{node, tenants, victims}, violations};
}

static struct harm harm_of(const struct candidate *candidate)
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

static bool is_less(const struct harm *a, const struct harm *b)
{
    for (size_t i = 0; i < CRITERIA; i++)
        if (a->values[i] != b->values[i])
            return a->values[i] < b->values[i];
    return false;
}

/* A pod that fits a node and still waits was declined by its policy, and evicting would not help.
 * The exception is Kubernetes' DRA allocator: it can fail on a node that fits, and the real
 * scheduler then preempts. */
static bool is_declined(const struct mig_tenancy *tenancy, const struct mig_pod *pod)
{
    const struct mig_context *placing = scheduler_placement_context(tenancy->scheduler);
    bool claims_can_fail = is_kube(scheduler_allocation_context(tenancy->scheduler));
    uint32_t node = mig_next_fit(placing, pod, 0);

    while (node != MIG_NO_NODE && claims_can_fail &&
           dra_serves(tenancy->cluster, pod->request, node))
        node = mig_next_fit(placing, pod, node + 1);
    return node != MIG_NO_NODE;
}

/* As kube-scheduler does, look until there are enough candidates and one of them violates no
 * budget, and keep no more than enough of those that do violate one. */
static uint32_t choose_node(const struct mig_tenancy *tenancy, const struct mig_budgets *budgets,
                            const struct mig_pod *pod, uint32_t first_node)
{
    uint32_t node_count = tenancy->cluster->node_count;
    uint32_t enough = node_count * CANDIDATE_PERCENT / 100;
    uint32_t found = 0;
    uint32_t violating = 0;
    struct harm least = {{INT64_MAX}};
    uint32_t best = MIG_NO_NODE;

    enough = enough > FEWEST_CANDIDATES ? enough : FEWEST_CANDIDATES;
    for (uint32_t i = 0; i < node_count && (found < enough || found == violating); i++) {
        struct candidate candidate =
            find_victims(tenancy, budgets, pod, (first_node % node_count + i) % node_count);

        if (!candidate.eviction.victim_count || (candidate.violations && violating == enough))
            continue;

        struct harm harm = harm_of(&candidate);

        found++;
        violating += candidate.violations > 0;
        if (is_less(&harm, &least)) {
            least = harm;
            best = candidate.eviction.node;
        }
    }
    return best;
}

struct mig_eviction mig_preemption_choose_within(const struct mig_tenancy *tenancy,
                                                 const struct mig_budgets *budgets,
                                                 const struct mig_pod *pod, uint32_t first_node)
{
    uint32_t node =
        is_declined(tenancy, pod) ? MIG_NO_NODE : choose_node(tenancy, budgets, pod, first_node);

    return node == MIG_NO_NODE ? (struct mig_eviction){.node = MIG_NO_NODE}
                               : find_victims(tenancy, budgets, pod, node).eviction;
}

struct mig_eviction mig_preemption_choose(const struct mig_tenancy *tenancy,
                                          const struct mig_pod *pod, uint32_t first_node)
{
    return mig_preemption_choose_within(tenancy, NULL, pod, first_node);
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

bool mig_preemption_explain(const struct mig_tenancy *tenancy, const struct mig_pod *pod,
                            char *text, size_t size)
{
    struct mig_context *placing = scheduler_placement_context(tenancy->scheduler);

    if (!is_kube(placing))
        return context_explain(placing, pod, text, size);
    return size && failed_scheduling_with_tenants(tenancy, pod, text, size);
}
