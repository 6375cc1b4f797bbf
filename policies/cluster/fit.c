#include "policies/cluster/fit.h"

#include <string.h>

#include "migpolicy/peers.h"

void fit_describe_problem(const struct mig_cluster *cluster, const struct mig_request *request,
                          uint32_t node, bool distinct, struct device_problem *problem)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;

    problem->type = &cluster->types[status->type];
    problem->gpus = gpus_of_node(cluster, node);
    problem->summaries = &cluster->summaries[status->first_gpu];
    problem->parts = request_parts(request, status->type);
    problem->gpu_count = status->gpu_count;
    problem->distinct = distinct;
    problem->busy_only = false;
    problem->want_count = request->spec.want_count;
    for (size_t want = 0; want < problem->want_count; want++) {
        problem->needs[want] = request_need(request, status->type, want);
        problem->same_gpu[want] = request->spec.wants[want].same_gpu;
        problem->missing[want] = problem->parts[want].count;
    }
}

static uint32_t count_free_whole_gpus(const struct mig_cluster *cluster,
                                      const struct mig_node_status *node)
{
    uint32_t count = 0;

    for (uint32_t gpu = node->first_gpu; gpu < node->first_gpu + node->gpu_count; gpu++)
        count += (cluster->summaries[gpu].available & BIT(MIG_WHOLE_GPU)) != 0;
    return count;
}

bool fit_several_devices(const struct mig_cluster *cluster, const struct mig_request *request,
                         uint32_t node, bool distinct, bool busy_only)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;
    struct device_problem problem;

    if (!busy_only && fit_is_of_whole_gpus(cluster, request, status->type))
        return count_free_whole_gpus(cluster, status) >=
               request_parts(request, status->type)->count;
    fit_describe_problem(cluster, request, node, distinct, &problem);
    problem.busy_only = busy_only;
    return device_search_solve(cluster->search, &problem);
}

bool mig_gpu_serves(const struct mig_cluster *cluster, const struct mig_request *request,
                    uint32_t node, unsigned gpu, unsigned want)
{
    return fit_gpu_serves(cluster, request, node, gpu, want);
}

int fit_find_counter(const struct mig_node_spec *node, const char *resource)
{
    for (size_t i = 0; i < node->counter_count; i++)
        if (strcmp(node->counters[i].resource, resource) == 0)
            return (int)i;
    return -1;
}

int64_t fit_counter_left(const struct mig_cluster *cluster, uint32_t node, const char *resource)
{
    const struct mig_node_spec *spec = &cluster->specs[node];
    int at = fit_find_counter(spec, resource);

    return at < 0 ? 0 : spec->counters[at].amount - cluster->extras[node].counters_used[at];
}

bool fit_counters(const struct mig_cluster *cluster, const struct mig_request *request,
                  uint32_t node)
{
    for (size_t i = 0; i < request->spec.counter_count; i++)
        if (request->spec.counters[i].amount >
            fit_counter_left(cluster, node, request->spec.counters[i].resource))
            return false;
    return true;
}

__attribute__((noinline)) bool fit_extras(const struct mig_cluster *cluster,
                                          const struct mig_request *request, uint32_t node)
{
    return fit_counters(cluster, request, node) &&
           mig_check_peers(cluster, request, node) == MIG_FITS;
}

/* Sets the block's bound to what its nodes have. */
static uint64_t search_block(const struct mig_cluster *cluster, const struct mig_pod *pod,
                             size_t first, struct free_amounts *bound)
{
    struct free_amounts most = {INT64_MIN, INT64_MIN};
    uint64_t found = 0;

    for (size_t node = first; node < first + HEADROOM_BLOCK && node < cluster->node_count; node++) {
        struct free_amounts free = free_amounts_of(&cluster->nodes[node].status);

        free_amounts_raise(&most, free);
        found |= (uint64_t)free_amounts_suffice(free, pod) << node % 64;
    }
    *bound = most;
    return found;
}

uint64_t fit_search_headroom(const struct mig_cluster *cluster, const struct mig_pod *pod,
                             size_t word, uint64_t nodes)
{
    struct headroom *headroom = &node_filters_now(cluster->filters)->headroom[word];
    struct free_amounts most = {INT64_MIN, INT64_MIN};
    uint64_t found = 0;

    for (size_t first = 0; first < 64; first += HEADROOM_BLOCK) {
        struct free_amounts *bound = &headroom->blocks[first / HEADROOM_BLOCK];

        if (free_amounts_suffice(*bound, pod) && nodes >> first & (BIT(HEADROOM_BLOCK) - 1))
            found |= search_block(cluster, pod, word * 64 + first, bound);
        free_amounts_raise(&most, *bound);
    }
    headroom->all = most;
    return found & nodes;
}

static uint32_t next_of_few(const struct mig_cluster *cluster, const struct mig_pod *pod,
                            uint32_t from, bool distinct)
{
    struct few_nodes few = pod->request->few;

    for (uint32_t i = 0; i < few.count; i++)
        if (few.nodes[i] >= from && fit_pod(cluster, pod, few.nodes[i], distinct))
            return few.nodes[i];
    return MIG_NO_NODE;
}

/* A set that holds all nodes that the request fits. In a full cluster it is mostly empty. */
static const uint64_t *nodes_possible(const struct mig_cluster *cluster,
                                      const struct mig_request *request)
{
    uint32_t profiles = request->profiles_anywhere[0];

    return profiles && !(profiles & (profiles - 1))
               ? &node_filters_now(cluster->filters)
                      ->offering[lowest_bit(profiles) * cluster->node_words]
               : request->allowed;
}

uint32_t fit_next_node(const struct mig_cluster *cluster, const struct mig_pod *pod, uint32_t from,
                       bool distinct)
{
    uint64_t ahead = UINT64_MAX << from % 64;

    if (pod->bound)
        return pod->node >= from && pod->node < cluster->node_count &&
                       fit_pod(cluster, pod, pod->node, distinct)
                   ? pod->node
                   : MIG_NO_NODE;
    if (pod->request->few.nodes)
        return next_of_few(cluster, pod, from, distinct);

    const uint64_t *possible = nodes_possible(cluster, pod->request);
    const struct headroom *headroom = node_filters_now(cluster->filters)->headroom;

    for (size_t word = from / 64; word < cluster->node_words; word++, ahead = UINT64_MAX) {
        uint64_t candidates = possible[word] && free_amounts_suffice(headroom[word].all, pod)
                                  ? fit_candidates_in_word(cluster, pod->request, word) & ahead
                                  : 0;

        while (candidates) {
            uint32_t node = (uint32_t)(word * 64 + lowest_bit(candidates));

            if (fit_pod(cluster, pod, node, distinct))
                return node;
            candidates &= candidates - 1;
            if (!free_amounts_suffice(free_amounts_of(&cluster->nodes[node].status), pod))
                candidates = fit_headroom(cluster, pod, word, candidates);
        }
    }
    return MIG_NO_NODE;
}

uint32_t mig_cluster_next_fit(const struct mig_cluster *cluster, const struct mig_pod *pod,
                              uint32_t from)
{
    return fit_next_node(cluster, pod, from, false);
}

bool mig_devices_fit(const struct mig_cluster *cluster, const struct mig_request *request,
                     uint32_t node)
{
    return fit_devices(cluster, request, node, false);
}

enum mig_fit mig_cluster_check(const struct mig_cluster *cluster, const struct mig_pod *pod,
                               uint32_t node)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;

    if (pod->bound && pod->node != node)
        return MIG_UNFIT_BOUND_ELSEWHERE;
    if (!bitset_has(pod->request->nodes->permitted, node))
        return mig_check_constraints(&pod->request->spec, &cluster->specs[node]);
    if (!bitset_has(pod->request->allowed, node))
        return cluster->nodes[node].service == MIG_CORDONED ? MIG_UNFIT_CORDONED : MIG_UNFIT_DOWN;
    if (!fit_devices(cluster, pod->request, node, false))
        return MIG_UNFIT_DEVICES;
    if (!fit_counters(cluster, pod->request, node))
        return MIG_UNFIT_COUNTER;
    if (pod->cpu_milli > status->cpu_free_milli)
        return MIG_UNFIT_CPU;
    if (pod->memory_bytes > status->memory_free_bytes)
        return MIG_UNFIT_MEMORY;
    return status->pod_slots_free > 0 ? mig_check_peers(cluster, pod->request, node)
                                      : MIG_UNFIT_POD_LIMIT;
}

struct mig_stock mig_node_stock(const struct mig_cluster *cluster, uint32_t node,
                                const char *resource)
{
    const struct mig_node_spec *spec = &cluster->specs[node];
    const struct node_type *type = type_of_node(cluster, node);
    struct need need = {.profiles = type->claims_only ? 0 : node_type_profiles(type, resource)};
    struct mig_stock stock = {0};

    for (unsigned i = 0; need.profiles && i < spec->gpu_count; i++) {
        struct gpu empty;

        if (gpus_of_node(cluster, node)[i].status.withheld)
            continue;
        gpu_init(&empty, type, spec->gpus ? &spec->gpus[i] : NULL);
        stock.allocatable += gpu_supply(&empty, type, need, false);
        stock.left += gpu_supply(&gpus_of_node(cluster, node)[i], type, need, false);
    }
    return stock;
}
