#include "policies/scheduling/tenant_index.h"

#include <stdlib.h>

#include "migpolicy/peers.h"
#include "policies/cluster/fit.h"
#include "policies/kube/dra.h"

#define REMEMBERED_REQUESTS 8

/* The node's room once a tenant and all less important ones have gone. */
struct step {
    int64_t cpu_free_milli;
    int64_t memory_free_bytes;
    int64_t started_ms; /* These three are the tenant's. */
    int64_t start_order;
    int32_t priority;
    uint32_t available;
    uint32_t share_room;
    uint32_t whole_gpus;
    int64_t most_cpu_milli; /* These three are the most that one of those tenants holds. */
    int64_t most_memory_bytes;
    uint32_t most_devices;
    bool has_budget; /* One of them is covered by a disruption budget. */
};

/* What a pod would evict if it needed no CPU or memory, had no peers and outranked everybody. One
 * for which that leaves enough CPU and memory has the same victims. */
struct outcome {
    const struct mig_request *request; /* NULL if the entry is free. */
    bool is_possible;
    struct harm harm;
    int64_t cpu_free_milli;
    int64_t memory_free_bytes;
};

struct node_tenants {
    struct step *steps; /* The first is the node as it is, with no tenant gone. */
    size_t last_step;
    size_t capacity;
    struct outcome *outcomes; /* By request, modulo REMEMBERED_REQUESTS. */
    int32_t below;            /* The steps are of the tenants below this priority. */
};

struct mig_tenant_index *mig_tenant_index_create(const struct mig_tenancy *tenancy,
                                                 const struct mig_budgets *budgets)
{
    uint32_t node_count = tenancy->cluster->node_count;
    struct mig_tenant_index *index = calloc(1, sizeof *index);

    if (!index)
        return NULL;
    index->tenancy = *tenancy;
    index->budgets = budgets;
    index->lowest_priorities = POOL_NEW(&index->pool, int32_t, node_count);
    index->nodes = POOL_NEW(&index->pool, struct node_tenants, node_count);
    index->estimates = POOL_NEW(&index->pool, struct estimate, node_count);
    if (index->pool.failed) {
        mig_tenant_index_destroy(index);
        return NULL;
    }
    for (uint32_t node = 0; node < node_count; node++)
        mig_tenant_index_forget(index, node);
    return index;
}

void mig_tenant_index_destroy(struct mig_tenant_index *index)
{
    if (index)
        pool_free(&index->pool);
    free(index);
}

void mig_tenant_index_forget(struct mig_tenant_index *index, uint32_t node)
{
    index->lowest_priorities[node] = index->nodes[node].below = INT32_MIN;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Move the tenants below `priority` to the front, the most important first, and count them. They
 * mostly come in the order of their starts, so those of one priority need not pass each other. */
static size_t sort_lower(struct mig_tenant *tenants, size_t count, int32_t priority)
{
    size_t lower = 0;

    for (size_t i = 0; i < count; i++) {
        if (tenants[i].pod->priority >= priority)
            continue;

        struct mig_tenant tenant = tenants[i];
        size_t at = lower++;

        for (tenants[i] = tenants[at];
             at && victims_most_important_first(&tenant, &tenants[at - 1]) < 0; at--)
            tenants[at] = tenants[at - 1];
        tenants[at] = tenant;
    }
    return lower;
}

/* A GPU never offers less for a release. */
static void add_gpu(struct step *step, const struct gpu *gpu, uint32_t available_before)
{
    step->available |= gpu->status.available;
    step->share_room = (uint32_t)larger(step->share_room, gpu->status.share_room);
    step->whole_gpus += (gpu->status.available & ~available_before) >> MIG_WHOLE_GPU & 1;
}

/* On the cluster's scratch GPUs. */
static void take_step(const struct mig_tenant_index *index, const struct mig_tenant *tenant,
                      struct step *step)
{
    const struct mig_cluster *cluster = index->tenancy.cluster;
    const struct mig_pod *pod = tenant->pod;
    uint32_t type = cluster->nodes[tenant->held.node].status.type;
    const uint32_t *covering = NULL;

    for (uint32_t i = 0; i < tenant->held.device_count; i++) {
        struct mig_device device = tenant->held.devices[i];
        struct gpu *gpu = &cluster->scratch_gpus[device.gpu];
        const struct part *part = &request_parts(pod->request, type)[device.want];
        uint32_t before = gpu->status.available;

        gpu_give_back(gpu, &cluster->types[type],
                      (struct mig_instance){device.profile, device.start},
                      pod->request->spec.wants[device.want].share && part->share ? part : NULL);
        add_gpu(step, gpu, before);
    }
    step->cpu_free_milli += pod->cpu_milli;
    step->memory_free_bytes += pod->memory_bytes;
    step->started_ms = tenant->started_ms;
    step->start_order = tenant->start_order;
    step->priority = pod->priority;
    step->most_cpu_milli = larger(step->most_cpu_milli, pod->cpu_milli);
    step->most_memory_bytes = larger(step->most_memory_bytes, pod->memory_bytes);
    step->most_devices = (uint32_t)larger(step->most_devices, tenant->held.device_count);
    step->has_budget |=
        index->budgets && index->budgets->covering(index->budgets->data, tenant, &covering);
}

static bool reserve_steps(struct pool *pool, struct node_tenants *own, size_t count)
{
    if (count > own->capacity) {
        own->steps = POOL_NEW(pool, struct step, 2 * count);
        own->capacity = own->steps ? 2 * count : 0;
    }
    if (!own->outcomes)
        own->outcomes = POOL_NEW(pool, struct outcome, REMEMBERED_REQUESTS);
    return own->steps && own->outcomes;
}

/* False if there is no memory. */
__attribute__((noinline)) static bool list_steps(struct mig_tenant_index *index, uint32_t node,
                                                 int32_t priority)
{
    const struct mig_cluster *cluster = index->tenancy.cluster;
    const struct mig_node_status *status = &cluster->nodes[node].status;
    struct node_tenants *own = &index->nodes[node];
    struct mig_tenant *tenants = NULL;
    size_t all = index->tenancy.list(index->tenancy.data, node, &tenants);
    /* A node that is asked about a higher priority may be asked about one higher still. */
    int32_t below = own->below == INT32_MIN ? priority : INT32_MAX;
    size_t count = sort_lower(tenants, all, below);

    own->below = INT32_MIN;
    if (!reserve_steps(&index->pool, own, count + 1))
        return false;
    for (size_t i = 0; i < REMEMBERED_REQUESTS; i++)
        own->outcomes[i].request = NULL;
    own->steps[0] =
        (struct step){status->cpu_free_milli, status->memory_free_bytes, .priority = INT32_MIN};
    for (uint32_t gpu = 0; count && gpu < status->gpu_count; gpu++) {
        cluster->scratch_gpus[gpu] = gpus_of_node(cluster, node)[gpu];
        add_gpu(own->steps, &cluster->scratch_gpus[gpu], 0);
    }
    for (size_t i = 1; i <= count; i++) {
        own->steps[i] = own->steps[i - 1];
        take_step(index, &tenants[count - i], &own->steps[i]);
    }
    own->last_step = count;
    own->below = INT32_MAX;
    for (size_t i = count; i < all; i++)
        own->below = tenants[i].pod->priority < own->below ? tenants[i].pod->priority : own->below;
    index->lowest_priorities[node] = count ? own->steps[1].priority : own->below;
    return true;
}

/* What a pod needs of a step. */
struct needs {
    int64_t cpu_milli;
    int64_t memory_bytes;
    uint32_t profiles; /* One of them, unless this is 0. */
    uint32_t share;
    uint32_t whole_gpus;
    bool are_all; /* A pod without peers fits at any step that meets them. */
};

static inline struct needs needs_of(const struct mig_cluster *cluster, const struct mig_pod *pod,
                                    uint32_t node)
{
    const struct mig_request *request = pod->request;
    const struct mig_node_status *status = &cluster->nodes[node].status;
    struct needs needs = {pod->cpu_milli, pod->memory_bytes,
                          .are_all = !request->spec.counter_count && status->pod_slots_free > 0};

    if (!request->device_count)
        return needs;

    struct need need = request_need(request, status->type, 0);
    bool is_whole = need.profiles == BIT(MIG_WHOLE_GPU) && !request->time_sliced &&
                    !request->detailed && request->spec.want_count == 1;

    needs.profiles = need.profiles;
    needs.share = need.share;
    needs.whole_gpus = is_whole ? request->device_count : 0;
    needs.are_all &=
        need.profiles && !request->spec.wants->match_count &&
        (request->single || (is_whole && !need.barred_gpus && !request->spec.wants->same_gpu));
    return needs;
}

static inline bool meets(const struct step *step, const struct needs *needs)
{
    return (!needs->profiles || step->available & needs->profiles) &&
           step->whole_gpus >= needs->whole_gpus && step->share_room >= needs->share &&
           step->cpu_free_milli >= needs->cpu_milli &&
           step->memory_free_bytes >= needs->memory_bytes;
}

/* The first that meets the needs, if a pod of this priority may take it; else NULL. */
static inline const struct step *first_step(const struct node_tenants *own,
                                            const struct needs *needs, int32_t priority)
{
    const struct step *step = own->steps + 1;

    for (; step <= own->steps + own->last_step && step->priority < priority; step++)
        if (meets(step, needs))
            return step;
    return NULL;
}

static const struct outcome *outcome_of(struct mig_tenant_index *index,
                                        const struct mig_request *request, uint32_t node)
{
    struct node_tenants *own = &index->nodes[node];
    struct outcome *outcome = &own->outcomes[request->base->id % REMEMBERED_REQUESTS];

    if (outcome->request == request->base)
        return outcome;

    struct mig_pod pod = {request->base, .priority = own->below};
    struct candidate found = victims_find(&index->tenancy, NULL, &pod, node);

    *outcome = (struct outcome){request->base,
                                found.eviction.node != MIG_NO_NODE,
                                {{[HARM_TOP_PRIORITY] = INT32_MIN}},
                                own->steps->cpu_free_milli,
                                own->steps->memory_free_bytes};
    if (found.eviction.victim_count)
        outcome->harm = victims_harm(&found);
    for (size_t i = 0; i < found.eviction.victim_count; i++) {
        outcome->cpu_free_milli += found.eviction.victims[i].pod->cpu_milli;
        outcome->memory_free_bytes += found.eviction.victims[i].pod->memory_bytes;
    }
    return outcome;
}

/* That of the most important victim or an earlier one, or NULL if evicting would not help. */
static inline const struct step *find_step(struct mig_tenant_index *index,
                                           const struct mig_pod *pod, uint32_t node,
                                           const struct needs *needs)
{
    const struct step *step = first_step(&index->nodes[node], needs, pod->priority);

    if (!step || needs->are_all)
        return step;

    const struct outcome *outcome = outcome_of(index, pod->request, node);

    return outcome->is_possible && outcome->harm.values[HARM_TOP_PRIORITY] < pod->priority ? step
                                                                                           : NULL;
}

static inline bool has_steps(struct mig_tenant_index *index, uint32_t node, int32_t priority)
{
    return priority <= index->nodes[node].below || list_steps(index, node, priority);
}

bool mig_tenant_index_may_help(struct mig_tenant_index *index, const struct mig_pod *pod,
                               uint32_t node)
{
    if (pod->priority <= index->lowest_priorities[node] || !bitset_has(pod->request->allowed, node))
        return false;

    struct needs needs = needs_of(index->tenancy.cluster, pod, node);

    return !has_steps(index, node, pod->priority) || find_step(index, pod, node, &needs);
}

static bool work_out(struct mig_tenant_index *index, const struct mig_pod *pod, uint32_t node,
                     struct estimate *out)
{
    struct candidate found = victims_find(&index->tenancy, index->budgets, pod, node);

    if (found.eviction.victim_count)
        *out = (struct estimate){victims_harm(&found), true};
    return found.eviction.victim_count > 0;
}

/* Do the steps tell whether it is a candidate? A budget changes the order in which tenants are
 * spared. Peers that let the pod on now still do after evictions, unless it seeks some. */
static inline bool steps_decide(const struct mig_tenant_index *index, const struct mig_pod *pod,
                                uint32_t node)
{
    const struct mig_cluster *cluster = index->tenancy.cluster;
    const struct mig_request *request = pod->request;

    return !index->nodes[node].steps[index->nodes[node].last_step].has_budget &&
           !(request->device_count && request->spec.wants->match_count &&
             dra_serves(cluster, request, node)) &&
           (!request->peers || (!mig_request_seeks_peers(request) &&
                                mig_check_peers(cluster, request, node) == MIG_FITS));
}

static inline int64_t victims_to_free(int64_t lacking, int64_t most_of_one)
{
    return lacking > most_of_one ? (lacking + most_of_one - 1) / most_of_one : 1;
}

/* Unless the needs are all, the top victim may be that of a later step, and could free more. */
static inline struct harm least_harm(const struct step *steps, const struct step *top,
                                     const struct needs *needs, uint32_t node)
{
    int64_t count = 1;

    if (needs->are_all)
        count = larger(
            victims_to_free((int64_t)needs->whole_gpus - steps->whole_gpus, top->most_devices),
            larger(victims_to_free(needs->cpu_milli - steps->cpu_free_milli, top->most_cpu_milli),
                   victims_to_free(needs->memory_bytes - steps->memory_free_bytes,
                                   top->most_memory_bytes)));
    return (struct harm){{0, top->priority,
                          top->priority + (count - 1) * steps[1].priority - count * INT32_MIN,
                          count, -top->started_ms, -top->start_order, node}};
}

bool tenant_index_estimate(struct mig_tenant_index *index, const struct mig_pod *pod, uint32_t node,
                           struct estimate *out)
{
    if (pod->bound)
        return false;
    if (!has_steps(index, node, pod->priority))
        return work_out(index, pod, node, out);

    struct needs needs = needs_of(index->tenancy.cluster, pod, node);
    const struct step *step = find_step(index, pod, node, &needs);

    if (!step)
        return false;
    if (!steps_decide(index, pod, node))
        return work_out(index, pod, node, out);
    *out = (struct estimate){least_harm(index->nodes[node].steps, step, &needs, node), false};
    return true;
}

void tenant_index_make_exact(struct mig_tenant_index *index, const struct mig_pod *pod,
                             struct estimate *estimate)
{
    uint32_t node = (uint32_t)estimate->harm.values[HARM_NODE];

    if (estimate->is_exact)
        return;

    const struct outcome *outcome = outcome_of(index, pod->request, node);

    if (outcome->harm.values[HARM_VICTIMS] && pod->cpu_milli <= outcome->cpu_free_milli &&
        pod->memory_bytes <= outcome->memory_free_bytes)
        *estimate = (struct estimate){outcome->harm, true};
    else
        work_out(index, pod, node, estimate);
}
