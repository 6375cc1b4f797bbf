/* Checks decisions and carries them out. Nothing a policy says is trusted. */
#include "policies/cluster/fit.h"
#include "policies/cluster/peer_counts.h"

const char *mig_status_text(enum mig_status status)
{
    static const char *const texts[] = {
        [MIG_OK] = "no error",
        [MIG_NO_MEMORY] = "out of memory",
        [MIG_BAD_MODEL] = "a profile does not lie within the GPU's slices",
        [MIG_TOO_MANY_LAYOUTS] = "the profiles combine into more than 65,535 states",
        [MIG_BAD_NODE] = "a node's description is impossible",
        [MIG_BAD_REQUEST] = "a request's counts are out of range",
        [MIG_BAD_POLICY] = "the policy has an unknown ABI number, or no function that decides",
        [MIG_NO_PLACE] = "there is no place for the pod now",
        [MIG_NO_SUCH_NODE] = "the node does not exist",
        [MIG_NODE_UNFIT] =
            "the pod may not use the node, or the node lacks CPU, memory or a pod slot",
        [MIG_WRONG_DEVICE_COUNT] = "the number of devices is not what the pod asked for",
        [MIG_WRONG_DEVICE_KIND] = "a device is not of the kind that the pod asked for",
        [MIG_DEVICE_UNAVAILABLE] = "a device is in use, or its start slice is not legal",
        [MIG_DEVICE_NOT_HELD] = "a released device was not held",
        [MIG_BAD_ABI] = "the program was built for a later version of the library",
    };

    return (unsigned)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

static inline enum mig_status check_device(const struct mig_cluster *cluster,
                                           const struct mig_request *request,
                                           const struct mig_node_status *node,
                                           struct mig_device device)
{
    const struct node_type *type = &cluster->types[node->type];

    if (device.want >= request->spec.want_count || device.profile > MIG_WHOLE_GPU)
        return MIG_WRONG_DEVICE_KIND;

    struct need need = request_need(request, node->type, device.want);

    if (!need_accepts_profile(need, device.profile) || !need_allows_gpu(need, device.gpu))
        return MIG_WRONG_DEVICE_KIND;
    if (device.gpu >= node->gpu_count || device.start >= type->geometry->slices ||
        device.replica >= type->replicas[device.profile])
        return MIG_DEVICE_UNAVAILABLE;
    return MIG_OK;
}

static bool repeats_gpu(const struct mig_decision *decision, uint32_t index)
{
    struct mig_device device = decision->devices[index];

    for (uint32_t i = 0; i < index; i++)
        if (decision->devices[i].gpu == device.gpu && decision->devices[i].want == device.want)
            return true;
    return false;
}

static enum mig_status check_devices(const struct mig_cluster *cluster,
                                     const struct mig_request *request,
                                     const struct mig_decision *decision)
{
    uint32_t given[MIG_MAX_WANTS] = {0};
    uint16_t gpu_of_group[MIG_MAX_WANTS + 1] = {0}; /* Plus one. */
    uint32_t type = cluster->nodes[decision->node].status.type;

    if (decision->device_count != request_device_count_on(request, type))
        return MIG_WRONG_DEVICE_COUNT;
    for (uint32_t i = 0; i < decision->device_count; i++) {
        struct mig_device device = decision->devices[i];
        enum mig_status status =
            check_device(cluster, request, &cluster->nodes[decision->node].status, device);

        if (status != MIG_OK)
            return status;

        const struct mig_want *want = &request->spec.wants[device.want];
        const struct part *part = &request_parts(request, type)[device.want];

        if (++given[device.want] > part->count)
            return MIG_WRONG_DEVICE_COUNT;
        if (part->share && repeats_gpu(decision, i))
            return MIG_DEVICE_UNAVAILABLE;
        if (want->same_gpu && gpu_of_group[want->same_gpu] &&
            gpu_of_group[want->same_gpu] != device.gpu + 1)
            return MIG_WRONG_DEVICE_KIND;
        gpu_of_group[want->same_gpu] = (uint16_t)(device.gpu + 1);
    }
    return MIG_OK;
}

/* Most pods are plain: they hold one device, which nobody shares, and nothing else that is counted.
 * The functions that take this as a constant are compiled once for such pods, and once for all. */
static inline bool is_plain(const struct mig_pod *pod, const struct mig_decision *decision)
{
    return pod->request->plain && !pod->request->has_extras && decision->device_count == 1;
}

static inline enum mig_status check_shape(const struct mig_cluster *cluster,
                                          const struct mig_pod *pod,
                                          const struct mig_decision *decision, bool plain)
{
    if (decision->node >= cluster->node_count)
        return MIG_NO_SUCH_NODE;
    if (plain || (decision->device_count == 1 && pod->request->single))
        return check_device(cluster, pod->request, &cluster->nodes[decision->node].status,
                            *decision->devices);
    return check_devices(cluster, pod->request, decision);
}

enum move {
    GIVE_BACK,
    TAKE,
    TAKE_AGAIN, /* Like TAKE, but without the rules that depend on the order of arrival. */
};

__attribute__((always_inline)) static inline bool
move_device(struct mig_cluster *cluster, const struct mig_pod *pod, uint32_t node,
            struct mig_device device, enum move move, bool plain)
{
    struct gpu *gpu = &gpus_of_node(cluster, node)[device.gpu];
    const struct node_type *type = type_of_node(cluster, node);
    struct mig_instance instance = {device.profile, device.start};
    const struct part *part = NULL;
    bool take = move != GIVE_BACK;
    uint64_t *replicas = plain ? NULL : cluster_replica_set(cluster, node, device);
    int64_t held_before = gpu->status.held_units;

    if (!plain && pod->request->spec.wants[device.want].share) {
        part = &request_parts(pod->request, cluster->nodes[node].status.type)[device.want];
        if (!part->share)
            part = NULL;
        else if (move == TAKE && !gpu_admits_part(gpu, type, part))
            return false;
    }
    if (replicas && bitset_has(replicas, device.replica) == take)
        return false;
    if (!(take ? gpu_take(gpu, type, instance, part) : gpu_give_back(gpu, type, instance, part)))
        return false;
    if (replicas)
        bitset_flip(replicas, device.replica);
    cluster->nodes[node].status.held_units += gpu->status.held_units - held_before;
    cluster_refresh_gpu(cluster, node, device.gpu);
    return true;
}

__attribute__((cold, noinline)) static void move_back(struct mig_cluster *cluster,
                                                      const struct mig_pod *pod,
                                                      const struct mig_decision *decision,
                                                      uint32_t count, bool take)
{
    while (count-- > 0)
        move_device(cluster, pod, decision->node, decision->devices[count],
                    take ? GIVE_BACK : TAKE_AGAIN, false);
}

/* False if there is no memory to count the pod in, or if no such pod is there to count out. */
__attribute__((noinline)) static bool move_extras(struct mig_cluster *cluster,
                                                  const struct mig_request *request, uint32_t node,
                                                  int64_t sign)
{
    const struct mig_request_spec *spec = &request->spec;
    struct peer_kind *kind = request->peers ? request->peers->kind : NULL;

    if (kind &&
        !(sign > 0 ? peer_counts_reserve(cluster, kind) : number_map_get(&kind->on_node, node) > 0))
        return false;
    if (kind)
        peer_counts_move(kind, node, sign);
    for (size_t i = 0; i < spec->counter_count; i++) {
        int at = fit_find_counter(&cluster->specs[node], spec->counters[i].resource);

        if (at >= 0)
            cluster->extras[node].counters_used[at] += sign * spec->counters[i].amount;
    }
    return true;
}

__attribute__((cold, noinline)) static enum mig_status
why_not_taken(struct mig_cluster *cluster, const struct mig_request *request)
{
    return request->peers && !peer_counts_reserve(cluster, request->peers->kind)
               ? MIG_NO_MEMORY
               : MIG_DEVICE_UNAVAILABLE;
}

/* Take or give back all that the pod holds, or else nothing. */
__attribute__((always_inline)) static inline bool move_pod(struct mig_cluster *cluster,
                                                           const struct mig_pod *pod,
                                                           const struct mig_decision *decision,
                                                           enum move move, bool plain)
{
    bool take = move != GIVE_BACK;
    uint32_t node = decision->node;
    struct mig_node_status *status = &cluster->nodes[node].status;
    int64_t sign = take ? 1 : -1;

    for (uint32_t i = 0; i < (plain ? 1 : decision->device_count); i++) {
        if (!move_device(cluster, pod, node, decision->devices[i], move, plain)) {
            move_back(cluster, pod, decision, i, take);
            return false;
        }
    }
    if (!plain && pod->request->has_extras && !move_extras(cluster, pod->request, node, sign)) {
        move_back(cluster, pod, decision, decision->device_count, take);
        return false;
    }
    status->cpu_free_milli -= sign * pod->cpu_milli;
    status->memory_free_bytes -= sign * pod->memory_bytes;
    status->pod_slots_free -= sign;
    cluster_refresh_node(cluster, node);
    return true;
}

__attribute__((always_inline)) static inline enum mig_status
commit(struct mig_cluster *cluster, const struct mig_pod *pod, const struct mig_decision *decision,
       bool plain)
{
    enum mig_status status = check_shape(cluster, pod, decision, plain);

    if (status != MIG_OK)
        return status;
    if (pod->cpu_milli < 0 || pod->memory_bytes < 0)
        return MIG_BAD_REQUEST;
    if (!fit_all_but_devices(cluster, pod, decision->node))
        return MIG_NODE_UNFIT;
    return move_pod(cluster, pod, decision, TAKE, plain) ? MIG_OK
                                                         : why_not_taken(cluster, pod->request);
}

__attribute__((noinline)) static enum mig_status commit_any(struct mig_cluster *cluster,
                                                            const struct mig_pod *pod,
                                                            const struct mig_decision *decision)
{
    return commit(cluster, pod, decision, false);
}

__attribute__((flatten)) enum mig_status mig_cluster_commit(struct mig_cluster *cluster,
                                                            const struct mig_pod *pod,
                                                            const struct mig_decision *decision)
{
    return is_plain(pod, decision) ? commit(cluster, pod, decision, true)
                                   : commit_any(cluster, pod, decision);
}

/* Nothing can be taken from a withheld GPU, so each is put in service during the move. */
__attribute__((noinline)) static bool move_on_withheld_gpus(struct mig_cluster *cluster,
                                                            const struct mig_pod *pod,
                                                            const struct mig_decision *decision,
                                                            enum move move)
{
    uint32_t gpu_count = cluster->nodes[decision->node].status.gpu_count;
    bool withheld[MIG_MAX_GPUS_PER_NODE];

    for (unsigned gpu = 0; gpu < gpu_count; gpu++) {
        withheld[gpu] = gpus_of_node(cluster, decision->node)[gpu].status.withheld;
        mig_cluster_withhold_gpu(cluster, decision->node, gpu, false);
    }

    bool moved = move_pod(cluster, pod, decision, move, false);

    for (unsigned gpu = 0; gpu < gpu_count; gpu++)
        mig_cluster_withhold_gpu(cluster, decision->node, gpu, withheld[gpu]);
    return moved;
}

enum mig_status mig_cluster_restore(struct mig_cluster *cluster, const struct mig_pod *pod,
                                    const struct mig_decision *decision)
{
    enum mig_status status = check_shape(cluster, pod, decision, false);

    if (status != MIG_OK)
        return status;
    if (!fit_amounts(cluster, pod, decision->node) ||
        !fit_counters(cluster, pod->request, decision->node))
        return MIG_NODE_UNFIT;
    if (cluster->nodes[decision->node].withheld_gpus)
        return move_on_withheld_gpus(cluster, pod, decision, TAKE_AGAIN) ? MIG_OK
                                                                         : MIG_DEVICE_UNAVAILABLE;
    return move_pod(cluster, pod, decision, TAKE_AGAIN, false) ? MIG_OK : MIG_DEVICE_UNAVAILABLE;
}

__attribute__((always_inline)) static inline enum mig_status
release(struct mig_cluster *cluster, const struct mig_pod *pod, const struct mig_decision *decision,
        bool plain)
{
    enum mig_status status = check_shape(cluster, pod, decision, plain);

    if (status != MIG_OK)
        return status;

    const struct node *node = &cluster->nodes[decision->node];

    if (node->status.pod_slots_free == node->pod_limit ||
        pod->cpu_milli > node->cpu_milli - node->status.cpu_free_milli ||
        pod->memory_bytes > node->memory_bytes - node->status.memory_free_bytes)
        return MIG_DEVICE_NOT_HELD;
    if (node->withheld_gpus)
        return move_on_withheld_gpus(cluster, pod, decision, GIVE_BACK) ? MIG_OK
                                                                        : MIG_DEVICE_NOT_HELD;
    return move_pod(cluster, pod, decision, GIVE_BACK, plain) ? MIG_OK : MIG_DEVICE_NOT_HELD;
}

__attribute__((noinline)) static enum mig_status release_any(struct mig_cluster *cluster,
                                                             const struct mig_pod *pod,
                                                             const struct mig_decision *decision)
{
    return release(cluster, pod, decision, false);
}

__attribute__((flatten)) enum mig_status mig_cluster_release(struct mig_cluster *cluster,
                                                             const struct mig_pod *pod,
                                                             const struct mig_decision *decision)
{
    return is_plain(pod, decision) ? release(cluster, pod, decision, true)
                                   : release_any(cluster, pod, decision);
}
