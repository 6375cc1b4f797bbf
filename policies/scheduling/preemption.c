/* kube-scheduler's choice of the node on which to preempt, for any policy. */
#include "migpolicy/preemption.h"

#include "policies/builtin/builtin.h"
#include "policies/kube/dra.h"
#include "policies/kube/failed_scheduling.h"
#include "policies/scheduling/scheduler.h"
#include "policies/scheduling/tenant_index.h"

#define FEWEST_CANDIDATES 100
#define CANDIDATE_PERCENT 10

static bool is_kube(const struct mig_context *context)
{
    return context->policy == &policy_kube_default || context->policy == &policy_kube_scheduler;
}

bool mig_scheduler_preempts(struct mig_scheduler *scheduler)
{
    return is_kube(scheduler_placement_context(scheduler));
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
struct tally {
    uint32_t enough;
    uint32_t found;
    uint32_t violating;
};

static struct tally empty_tally(uint32_t node_count)
{
    uint32_t share = node_count * CANDIDATE_PERCENT / 100;

    return (struct tally){.enough = share > FEWEST_CANDIDATES ? share : FEWEST_CANDIDATES};
}

static bool wants_more(const struct tally *tally)
{
    return tally->found < tally->enough || tally->found == tally->violating;
}

static bool keep(struct tally *tally, bool violates)
{
    if (violates && tally->violating == tally->enough)
        return false;
    tally->found++;
    tally->violating += violates;
    return true;
}

static uint32_t choose_node(const struct mig_tenancy *tenancy, const struct mig_budgets *budgets,
                            const struct mig_pod *pod, uint32_t first_node)
{
    uint32_t node_count = tenancy->cluster->node_count;
    struct tally tally = empty_tally(node_count);
    struct harm least = {{INT64_MAX, [HARM_NODE] = MIG_NO_NODE}};

    for (uint32_t i = 0; i < node_count && wants_more(&tally); i++) {
        struct candidate candidate =
            victims_find(tenancy, budgets, pod, (first_node % node_count + i) % node_count);

        if (!candidate.eviction.victim_count || !keep(&tally, candidate.violations > 0))
            continue;

        struct harm harm = victims_harm(&candidate);

        if (harm_is_less(&harm, &least))
            least = harm;
    }
    return (uint32_t)least.values[HARM_NODE];
}

/* Of the candidates that kube-scheduler would compare, in `index->estimates`. */
static size_t estimate_candidates(struct mig_tenant_index *index, const struct mig_pod *pod,
                                  uint32_t first_node)
{
    uint32_t node_count = index->tenancy.cluster->node_count;
    struct tally tally = empty_tally(node_count);
    uint32_t node = node_count ? first_node % node_count : 0;

    for (uint32_t i = 0; i < node_count && wants_more(&tally); i++) {
        struct estimate *estimate = &index->estimates[tally.found];

        if (bitset_has(pod->request->allowed, node) &&
            index->lowest_priorities[node] < pod->priority &&
            tenant_index_estimate(index, pod, node, estimate))
            keep(&tally, estimate->harm.values[HARM_VIOLATIONS] > 0);
        node = node + 1 < node_count ? node + 1 : 0;
    }
    return tally.found;
}

/* The most promising candidate is worked out first, which rules out most others. */
static uint32_t choose_by_estimates(struct mig_tenant_index *index, const struct mig_pod *pod,
                                    uint32_t first_node)
{
    struct estimate *all = index->estimates;
    struct estimate *end = all + estimate_candidates(index, pod, first_node);
    struct estimate *best = all;

    if (end == all)
        return MIG_NO_NODE;
    for (struct estimate *other = all + 1; other < end; other++)
        best = harm_is_less(&other->harm, &best->harm) ? other : best;
    if (end - all > 1)
        tenant_index_make_exact(index, pod, best);
    for (struct estimate *other = all; other < end; other++) {
        if (harm_is_less(&other->harm, &best->harm))
            tenant_index_make_exact(index, pod, other);
        best = harm_is_less(&other->harm, &best->harm) ? other : best;
    }
    return (uint32_t)best->harm.values[HARM_NODE];
}

static struct mig_eviction eviction_on(const struct mig_tenancy *tenancy,
                                       const struct mig_budgets *budgets, const struct mig_pod *pod,
                                       uint32_t node)
{
    return node == MIG_NO_NODE ? (struct mig_eviction){.node = MIG_NO_NODE}
                               : victims_find(tenancy, budgets, pod, node).eviction;
}

struct mig_eviction mig_preemption_choose_within(const struct mig_tenancy *tenancy,
                                                 const struct mig_budgets *budgets,
                                                 const struct mig_pod *pod, uint32_t first_node)
{
    return eviction_on(tenancy, budgets, pod,
                       is_declined(tenancy, pod) ? MIG_NO_NODE
                                                 : choose_node(tenancy, budgets, pod, first_node));
}

struct mig_eviction mig_tenant_index_choose(struct mig_tenant_index *index,
                                            const struct mig_pod *pod, uint32_t first_node)
{
    return eviction_on(&index->tenancy, index->budgets, pod,
                       is_declined(&index->tenancy, pod)
                           ? MIG_NO_NODE
                           : choose_by_estimates(index, pod, first_node));
}

struct mig_eviction mig_preemption_choose(const struct mig_tenancy *tenancy,
                                          const struct mig_pod *pod, uint32_t first_node)
{
    return mig_preemption_choose_within(tenancy, NULL, pod, first_node);
}

bool mig_preemption_explain(const struct mig_tenancy *tenancy, const struct mig_pod *pod,
                            char *text, size_t size)
{
    struct mig_context *placing = scheduler_placement_context(tenancy->scheduler);

    if (!is_kube(placing))
        return context_explain(placing, pod, text, size);
    return size && failed_scheduling_with_tenants(tenancy, pod, text, size);
}
