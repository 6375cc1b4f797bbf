/* Whether a pod fits a node now. */
#ifndef POLICIES_CLUSTER_FIT_H
#define POLICIES_CLUSTER_FIT_H

#include "policies/cluster/cluster.h"
#include "policies/cluster/device_search.h"
#include "policies/cluster/node_filters.h"

void fit_describe_problem(const struct mig_cluster *cluster, const struct mig_request *request,
                          uint32_t node, bool distinct, struct device_problem *problem);

/* Is it only for some undivided GPUs, any that are free? Then none bears on another. */
static inline bool fit_is_of_whole_gpus(const struct mig_cluster *cluster,
                                        const struct mig_request *request, uint32_t type)
{
    struct need need = request_need(request, type, 0);

    return request->spec.want_count == 1 && need.profiles == BIT(MIG_WHOLE_GPU) && !need.share &&
           !need.barred_gpus && !request->spec.wants->same_gpu &&
           !(cluster->types[type].time_sliced & need.profiles);
}

/* With `busy_only`, idle GPUs are left out. */
bool fit_several_devices(const struct mig_cluster *cluster, const struct mig_request *request,
                         uint32_t node, bool distinct, bool busy_only);
bool fit_counters(const struct mig_cluster *cluster, const struct mig_request *request,
                  uint32_t node);

/* Counted resources and peers. */
bool fit_extras(const struct mig_cluster *cluster, const struct mig_request *request,
                uint32_t node);

/* The position of a counted resource in a node's spec, or -1. */
int fit_find_counter(const struct mig_node_spec *node, const char *resource);
int64_t fit_counter_left(const struct mig_cluster *cluster, uint32_t node, const char *resource);

uint64_t fit_search_headroom(const struct mig_cluster *cluster, const struct mig_pod *pod,
                             size_t word, uint64_t nodes);

/* Of these of 64 nodes, those that have the CPU and memory. */
static inline uint64_t fit_headroom(const struct mig_cluster *cluster, const struct mig_pod *pod,
                                    size_t word, uint64_t nodes)
{
    return nodes &&
                   free_amounts_suffice(node_filters_now(cluster->filters)->headroom[word].all, pod)
               ? fit_search_headroom(cluster, pod, word, nodes)
               : 0;
}

uint32_t fit_next_node(const struct mig_cluster *cluster, const struct mig_pod *pod, uint32_t from,
                       bool distinct);

/* Of 64 nodes, those that are allowed and may have one device of every kind wanted. */
static inline uint64_t fit_candidates_in_word(const struct mig_cluster *cluster,
                                              const struct mig_request *request, size_t word)
{
    const uint64_t *sets = node_filters_now(cluster->filters)->offering;
    uint64_t candidates = request->allowed[word];

    for (size_t want = 0; want < request->spec.want_count; want++) {
        uint64_t offering = 0;

        FOR_EACH_BIT(profile, request->profiles_anywhere[want])
            offering |= sets[profile * cluster->node_words + word];
        candidates &= offering;
    }
    return candidates;
}

static inline bool fit_devices(const struct mig_cluster *cluster, const struct mig_request *request,
                               uint32_t node, bool distinct)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;

    if (!request->device_count)
        return true;

    struct need first = request_need(request, status->type, 0);

    if (!(status->available & first.profiles) || status->share_room < first.share)
        return false;
    if (request->single)
        return true;
    if (first.profiles == BIT(MIG_WHOLE_GPU) && !request->time_sliced &&
        cluster->nodes[node].idle_gpus < request->spec.wants->count)
        return false;
    return fit_several_devices(cluster, request, node, distinct, false);
}

__attribute__((always_inline)) static inline bool fit_gpu_serves(const struct mig_cluster *cluster,
                                                                 const struct mig_request *request,
                                                                 uint32_t node, unsigned gpu,
                                                                 unsigned want)
{
    uint32_t type = cluster->nodes[node].status.type;
    struct need need = request_need(request, type, want);
    const struct gpu *own = &gpus_of_node(cluster, node)[gpu];

    return need_allows_gpu(need, gpu) && gpu_can_supply(&own->status, need) &&
           (!request->detailed || !need.share ||
            gpu_admits_part(own, &cluster->types[type], &request_parts(request, type)[want]));
}

static inline bool fit_amounts(const struct mig_cluster *cluster, const struct mig_pod *pod,
                               uint32_t node)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;

    return pod->cpu_milli <= status->cpu_free_milli &&
           pod->memory_bytes <= status->memory_free_bytes && status->pod_slots_free > 0;
}

static inline bool fit_all_but_devices(const struct mig_cluster *cluster, const struct mig_pod *pod,
                                       uint32_t node)
{
    return fit_amounts(cluster, pod, node) && bitset_has(pod->request->allowed, node) &&
           (!pod->bound || pod->node == node) &&
           (!pod->request->has_extras || fit_extras(cluster, pod->request, node));
}

static inline bool fit_pod(const struct mig_cluster *cluster, const struct mig_pod *pod,
                           uint32_t node, bool distinct)
{
    return fit_all_but_devices(cluster, pod, node) &&
           fit_devices(cluster, pod->request, node, distinct);
}

#endif
