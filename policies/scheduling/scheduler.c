/* Runs the two stages, deriving whichever a policy leaves out. */
#include "policies/scheduling/scheduler.h"

#include <stdlib.h>
#include <string.h>

#include "migpolicy/profiles.h"
#include "policies/builtin/builtin.h"
#include "policies/index/cost_table.h"
#include "policies/kube/dra.h"
#include "policies/kube/node_choice.h"

#define MANY_DECLINES 64
#define REJECTIONS 16

struct stage {
    struct mig_context context;
    struct cost_table *costs;
    const struct mig_policy *given;
    struct mig_policy converted; /* The context's policy, if the given one is of an older ABI. */
};

/* A pod that allocation has declined on all the nodes where it fits, and on many of them. */
struct rejection {
    struct mig_pod pod; /* Its request is NULL if the entry is free. */
    uint64_t seen;      /* In the log of changed nodes. */
    uint32_t next_probe;
};

struct mig_scheduler {
    struct stage *placement; /* Both point to the first of `stages` if one policy does both. */
    struct stage *allocation;
    struct stage stages[2];
    uint64_t *declined; /* Between decisions, the same as `avoided`. */
    uint64_t *avoided;
    uint32_t avoided_count;
    struct mig_device *devices;
    size_t device_capacity;
    struct rejection rejections[REJECTIONS];
    size_t rejection_count; /* Ever made; the oldest entry gives way. */
    struct pool pool;
};

static bool policy_is_valid(const struct mig_policy *policy)
{
    return policy && abi_is_known(policy->abi) && policy->name &&
           (policy->place || policy->allocate || policy->choose || policy->cost);
}

/* An older program may have copied a built-in, with its ABI number, into a shorter structure. */
static uint32_t abi_of(const struct mig_policy *policy, uint32_t caller_abi)
{
    return policy->abi <= caller_abi || policy == mig_builtin_find(policy->name) ? policy->abi
                                                                                 : caller_abi;
}

static bool stage_init(struct stage *stage, const struct mig_cluster *cluster,
                       const struct mig_policy *policy, const struct mig_kube_settings *kube,
                       uint64_t seed, uint32_t caller_abi)
{
    uint32_t abi = abi_of(policy, caller_abi);

    stage->given = policy;
    if (abi < MIG_POLICY_ABI) {
        abi_convert(ABI_POLICY, &stage->converted, MIG_POLICY_ABI, policy, abi, 1);
        policy = &stage->converted;
    }
    if (!context_init(&stage->context, cluster, policy, kube, seed))
        return false;
    if (policy->cost)
        stage->costs = cost_table_create(&stage->context);
    return !policy->cost || stage->costs;
}

enum mig_status mig_scheduler_create_for_abi(const struct mig_cluster *cluster,
                                             const struct mig_scheduler_spec *spec,
                                             struct mig_scheduler **out, uint32_t abi)
{
    struct mig_scheduler_spec own;

    if (!abi_is_known(abi))
        return MIG_BAD_ABI;
    abi_convert(ABI_SCHEDULER_SPEC, &own, MIG_POLICY_ABI, spec, abi, 1);

    const struct mig_policy *allocation = own.allocation ? own.allocation : own.placement;

    if (!policy_is_valid(own.placement) || !policy_is_valid(allocation))
        return MIG_BAD_POLICY;

    struct mig_scheduler *scheduler = calloc(1, sizeof *scheduler);
    bool paired = allocation != own.placement;

    if (!scheduler)
        return MIG_NO_MEMORY;
    scheduler->placement = &scheduler->stages[0];
    scheduler->allocation = &scheduler->stages[paired];
    scheduler->declined = POOL_NEW(&scheduler->pool, uint64_t, cluster->node_words);
    scheduler->avoided = POOL_NEW(&scheduler->pool, uint64_t, cluster->node_words);
    if (scheduler->pool.failed ||
        !stage_init(scheduler->placement, cluster, own.placement, &own.kube, mix_bits(own.seed),
                    abi) ||
        (paired && !stage_init(scheduler->allocation, cluster, allocation, &own.kube,
                               mix_bits(~own.seed), abi))) {
        mig_scheduler_destroy(scheduler);
        return MIG_NO_MEMORY;
    }
    /* No use choosing a node that allocation is bound to decline. */
    scheduler->placement->context.distinct |= allocation->distinct_devices;
    *out = scheduler;
    return MIG_OK;
}

void mig_scheduler_destroy(struct mig_scheduler *scheduler)
{
    if (!scheduler)
        return;
    for (size_t i = 0; i < 2; i++)
        context_clear(&scheduler->stages[i].context);
    pool_free(&scheduler->pool);
    free(scheduler);
}

static uint32_t place(struct stage *stage, const struct mig_pod *pod, struct mig_decision *decision)
{
    struct mig_context *context = &stage->context;
    const struct mig_policy *policy = context->policy;

    if (pod->bound)
        return mig_next_fit(context, pod, 0);
    if (policy->place)
        return policy->place(context, pod);
    if (policy->choose)
        return policy->choose(context, pod, decision) ? decision->node : MIG_NO_NODE;
    if (policy->cost)
        return cost_table_place(stage->costs, context, pod);
    return policy_first_fit.place(context, pod);
}

static bool allocate(struct stage *stage, const struct mig_pod *pod, struct mig_decision *decision)
{
    struct mig_context *context = &stage->context;
    const struct mig_policy *policy = context->policy;

    if (policy->allocate)
        return policy->allocate(context, pod, decision);
    if (policy->choose) {
        struct mig_pod bound = *pod;

        bound.bound = true;
        bound.node = decision->node;
        return policy->choose(context, &bound, decision) && decision->node == bound.node;
    }
    if (policy->cost)
        return mig_allocate_by_picks(context, pod, decision, cost_pick);
    return policy_first_fit.allocate(context, pod, decision);
}

struct probe {
    struct mig_scheduler *scheduler;
    const struct mig_pod *pod;
    bool accepted;
};

static void probe_node(struct probe *probe, uint32_t node)
{
    struct mig_decision decision = {.node = node, .devices = probe->scheduler->devices};

    probe->accepted = allocate(probe->scheduler->allocation, probe->pod, &decision);
}

static void probe_if_it_fits(void *data, uint32_t node)
{
    struct probe *probe = data;

    if (!probe->accepted && mig_scheduler_fits(probe->scheduler, probe->pod, node))
        probe_node(probe, node);
}

/* Asking about every node again after each finish would cost more than all the other pods do. So
 * ask about the nodes that have changed, and about one other in case the policy itself has. */
static bool is_still_rejected(struct mig_scheduler *scheduler, const struct mig_pod *pod)
{
    const struct mig_context *placing = &scheduler->placement->context;
    struct probe probe = {scheduler, pod, false};

    for (struct rejection *own = scheduler->rejections; own < scheduler->rejections + REJECTIONS;
         own++) {
        if (own->pod.request != pod->request || own->pod.cpu_milli != pod->cpu_milli ||
            own->pod.memory_bytes != pod->memory_bytes || own->pod.priority != pod->priority)
            continue;

        uint32_t node = mig_next_fit(placing, pod, own->next_probe);

        node = node == MIG_NO_NODE ? mig_next_fit(placing, pod, 0) : node;
        own->next_probe = node + 1;
        if (node != MIG_NO_NODE)
            probe_node(&probe, node);
        change_log_catch_up(&placing->cluster->changed_nodes, &own->seen, probe_if_it_fits, &probe);
        if (probe.accepted)
            own->pod.request = NULL;
        return !probe.accepted;
    }
    return false;
}

static enum mig_status decide_in_stages(struct mig_scheduler *scheduler, const struct mig_pod *pod,
                                        struct mig_decision *decision)
{
    struct mig_context *placing = &scheduler->placement->context;

    if (scheduler->rejection_count && !pod->bound && is_still_rejected(scheduler, pod))
        return MIG_NO_PLACE;
    for (uint32_t declines = 0;; declines++) {
        decision->device_count = 0;

        uint32_t node = place(scheduler->placement, pod, decision);

        *decision = (struct mig_decision){.node = node, .devices = scheduler->devices};
        if (node == MIG_NO_NODE && declines > MANY_DECLINES && !scheduler->avoided_count &&
            !pod->request->peers) /* With peers, a node that has not changed may come to fit. */
            scheduler->rejections[scheduler->rejection_count++ % REJECTIONS] =
                (struct rejection){*pod, placing->cluster->changed_nodes.count, 0};
        if (node == MIG_NO_NODE)
            return MIG_NO_PLACE;
        if (node >= placing->cluster->node_count)
            return MIG_NO_SUCH_NODE;
        if (bitset_has(scheduler->declined, node))
            return MIG_NO_PLACE;
        if (allocate(scheduler->allocation, pod, decision))
            return MIG_OK;
        if (!fit_pod(placing->cluster, pod, node, false))
            return MIG_NODE_UNFIT;
        bitset_flip(scheduler->declined, node);
        placing->declined = scheduler->declined;
    }
}

static bool reserve_devices(struct mig_scheduler *scheduler, size_t count)
{
    if (count >= scheduler->device_capacity) {
        scheduler->devices = POOL_NEW(&scheduler->pool, struct mig_device, 2 * count + 1);
        scheduler->device_capacity = scheduler->devices ? 2 * count + 1 : 0;
    }
    return scheduler->devices != NULL;
}

enum mig_status mig_scheduler_decide(struct mig_scheduler *scheduler, const struct mig_pod *pod,
                                     struct mig_decision *decision)
{
    struct mig_context *placing = &scheduler->placement->context;
    enum mig_status status = MIG_NO_PLACE;

    if (!reserve_devices(scheduler, pod->request->device_count))
        return MIG_NO_MEMORY;
    placing->retry_ms = scheduler->allocation->context.retry_ms = 0;
    *decision = (struct mig_decision){.node = MIG_NO_NODE, .devices = scheduler->devices};
    if (scheduler->placement != scheduler->allocation || !placing->policy->choose)
        status = decide_in_stages(scheduler, pod, decision);
    else if (placing->policy->choose(placing, pod, decision))
        status = MIG_OK;
    if (status == MIG_OK && pod->request->spec.want_count && pod->request->spec.wants->match_count)
        dra_follow_choices(&scheduler->allocation->context, pod, decision);
    if (placing->declined) {
        memcpy(scheduler->declined, scheduler->avoided,
               placing->cluster->node_words * sizeof *scheduler->declined);
        placing->declined = scheduler->avoided_count ? scheduler->declined : NULL;
        if (status == MIG_OK && decision->node < placing->cluster->node_count &&
            bitset_has(scheduler->avoided, decision->node))
            status = MIG_NO_PLACE;
    }
    return placing->pool.failed || scheduler->allocation->context.pool.failed ? MIG_NO_MEMORY
                                                                              : status;
}

bool mig_scheduler_fits(const struct mig_scheduler *scheduler, const struct mig_pod *pod,
                        uint32_t node)
{
    return mig_fits(&scheduler->placement->context, pod, node);
}

void mig_scheduler_avoid(struct mig_scheduler *scheduler, uint32_t node, bool avoid)
{
    if (bitset_has(scheduler->avoided, node) == avoid)
        return;
    bitset_flip(scheduler->avoided, node);
    bitset_flip(scheduler->declined, node);
    scheduler->avoided_count += avoid ? 1 : UINT32_MAX;
    scheduler->placement->context.declined = scheduler->avoided_count ? scheduler->declined : NULL;
}

void mig_scheduler_tell_mix(struct mig_scheduler *scheduler, const struct mig_policy *policy,
                            const struct mig_demand *mix, size_t count)
{
    for (struct stage *stage = scheduler->placement; stage <= scheduler->allocation; stage++) {
        if (policy && stage->given != policy)
            continue;
        stage->context.mix = mix;
        stage->context.mix_count = count;
    }
}

void mig_scheduler_tell_order(struct mig_scheduler *scheduler, const uint32_t *nodes)
{
    scheduler->placement->context.node_order = nodes;
}

void mig_scheduler_tell_removable(struct mig_scheduler *scheduler, const bool *is_removable)
{
    scheduler->placement->context.is_removable = is_removable;
}

enum mig_status mig_scheduler_set_profile(struct mig_scheduler *scheduler,
                                          const struct mig_request *request,
                                          const struct mig_kube_profile *profile)
{
    struct mig_context *context = scheduler_placement_context(scheduler);

    return context->policy != &policy_kube_scheduler ||
                   node_choice_set_profile(context, request, profile)
               ? MIG_OK
               : MIG_NO_MEMORY;
}

enum mig_status mig_scheduler_set_peer_profile(struct mig_scheduler *scheduler,
                                               const struct mig_kube_profile *profile,
                                               const struct mig_kube_peer_profile *peers)
{
    struct mig_context *context = scheduler_placement_context(scheduler);

    return context->policy != &policy_kube_scheduler ||
                   node_choice_set_peer_profile(context, profile, peers)
               ? MIG_OK
               : MIG_NO_MEMORY;
}

int64_t mig_scheduler_retry_ms(const struct mig_scheduler *scheduler)
{
    int64_t retry_ms = scheduler->placement->context.retry_ms;

    return retry_ms ? retry_ms : scheduler->allocation->context.retry_ms;
}

void mig_scheduler_observe(struct mig_scheduler *scheduler, enum mig_event event,
                           const struct mig_pod *pod, const struct mig_decision *decision)
{
    for (struct stage *stage = scheduler->placement; stage <= scheduler->allocation; stage++)
        if (stage->context.policy->observe)
            stage->context.policy->observe(&stage->context, event, pod, decision);
}

bool mig_scheduler_explain(struct mig_scheduler *scheduler, const struct mig_pod *pod, char *text,
                           size_t size)
{
    return context_explain(&scheduler->placement->context, pod, text, size);
}

struct mig_context *scheduler_placement_context(const struct mig_scheduler *scheduler)
{
    return &scheduler->placement->context;
}

struct mig_context *scheduler_allocation_context(const struct mig_scheduler *scheduler)
{
    return &scheduler->allocation->context;
}
