/* Building a cluster, and looking into it. */
#include <stdlib.h>

#include "policies/cluster/cluster.h"
#include "policies/cluster/device_search.h"
#include "policies/support/prefetch.h"

#define MAX_NODES (UINT32_C(1) << 21) /* Keeps GPU numbers within 32 bits. */

static const struct mig_model no_gpu = {.name = ""};

static enum mig_status find_geometry(struct mig_cluster *cluster, const struct mig_model *model,
                                     const struct mig_geometry **out)
{
    uint32_t at = 0;

    while (at < cluster->geometry_count && cluster->geometries[at]->model != model)
        at++;
    if (at == cluster->geometry_count) {
        enum mig_status status = mig_geometry_create(model, &cluster->geometries[at]);

        if (status != MIG_OK)
            return status;
        cluster->geometry_count++;
    }
    *out = cluster->geometries[at];
    return MIG_OK;
}

enum mig_status cluster_find_type(struct mig_cluster *cluster, const struct mig_node_spec *spec,
                                  bool may_add, uint32_t *out)
{
    const struct mig_model *model = spec->model ? spec->model : &no_gpu;
    const struct mig_geometry *geometry = NULL;
    struct sharing sharing = sharing_of(spec);

    for (*out = 0; *out < cluster->type_count; ++*out)
        if (node_type_is(&cluster->types[*out], model, spec, &sharing))
            return MIG_OK;

    enum mig_status status = may_add ? find_geometry(cluster, model, &geometry) : MIG_BAD_NODE;

    if (status != MIG_OK)
        return status;

    struct node_type *types = realloc(cluster->types, (*out + 1) * sizeof *types);

    if (!types)
        return MIG_NO_MEMORY;
    cluster->types = types;
    return node_type_init(&types[cluster->type_count++], geometry, spec) ? MIG_OK : MIG_BAD_NODE;
}

static bool allocate_extras(struct node_extras *extras, const struct mig_node_spec *spec,
                            const struct node_type *type)
{
    FOR_EACH_BIT(profile, type->time_sliced)
        if (bitset_words(type->replicas[profile]) > extras->replica_words)
            extras->replica_words = bitset_words(type->replicas[profile]);

    size_t words = extras->replica_words * spec->gpu_count * type->geometry->slices;

    if (words)
        extras->replicas_taken = calloc(words, sizeof *extras->replicas_taken);
    if (spec->counter_count)
        extras->counters_used = calloc(spec->counter_count, sizeof *extras->counters_used);
    return (!words || extras->replicas_taken) && (!spec->counter_count || extras->counters_used);
}

static enum mig_status add_node(struct mig_cluster *cluster, uint32_t index)
{
    const struct mig_node_spec *spec = &cluster->specs[index];
    struct node *node = &cluster->nodes[index];

    node->status = (struct mig_node_status){.cpu_free_milli = spec->cpu_milli,
                                            .memory_free_bytes = spec->memory_bytes,
                                            .pod_slots_free = spec->pod_limit,
                                            .first_gpu = cluster->gpu_count,
                                            .gpu_count = spec->gpu_count};

    enum mig_status status = cluster_find_type(cluster, spec, true, &node->status.type);

    if (status != MIG_OK)
        return status;

    const struct node_type *type = type_of_node(cluster, index);

    if (!allocate_extras(&cluster->extras[index], spec, type))
        return MIG_NO_MEMORY;
    for (unsigned i = 0; i < spec->gpu_count; i++) {
        struct gpu *gpu = &cluster->gpus[cluster->gpu_count];

        if (!gpu_init(gpu, type, spec->gpus ? &spec->gpus[i] : NULL))
            return MIG_BAD_NODE;
        cluster->node_of_gpu[cluster->gpu_count] = index;
        cluster_refresh_gpu(cluster, cluster->gpu_count++);
    }
    cluster_refresh_node(cluster, index);
    return MIG_OK;
}

static bool spec_is_valid(const struct mig_node_spec *spec)
{
    for (size_t i = 0; spec->slices && i < spec->slices->device_count; i++) {
        struct mig_published_device device = spec->slices->devices[i];

        if (device.gpu >= spec->gpu_count || device.profile > MIG_WHOLE_GPU ||
            (i && device.slice < spec->slices->devices[i - 1].slice))
            return false;
    }
    return spec->gpu_count <= MIG_MAX_GPUS_PER_NODE && (!spec->gpu_count || spec->model) &&
           (!spec->slices || spec->gpu_count <= MIG_MAX_GPUS_WITH_SLICES) &&
           (!spec->pair_scores || spec->gpu_count <= MIG_MAX_GPUS_WITH_PAIR_SCORES);
}

static enum mig_status build(struct mig_cluster *cluster)
{
    size_t nodes = (size_t)cluster->node_count + 1;
    size_t gpus = 1;

    for (uint32_t i = 0; i < cluster->node_count; i++) {
        const struct mig_node_spec *spec = &cluster->specs[i];

        if (!spec_is_valid(spec))
            return MIG_BAD_NODE;
        gpus += spec->gpu_count;
        if (spec->gpu_count > cluster->most_gpus)
            cluster->most_gpus = spec->gpu_count;
    }

    cluster->node_words = bitset_words(cluster->node_count);
    cluster->nodes = calloc(nodes, sizeof *cluster->nodes);
    cluster->extras = calloc(nodes, sizeof *cluster->extras);
    cluster->geometries = calloc(nodes, sizeof(struct mig_geometry *));
    cluster->gpus = calloc(gpus, sizeof *cluster->gpus);
    cluster->node_of_gpu = calloc(gpus, sizeof *cluster->node_of_gpu);
    cluster->nodes_offering = calloc(PROFILE_SLOTS * cluster->node_words, sizeof(uint64_t));
    cluster->dynamic_states = calloc(gpus, sizeof *cluster->dynamic_states);
    cluster->briefs = calloc(gpus, sizeof *cluster->briefs);
    cluster->search = device_search_create(cluster->most_gpus);
    cluster->scratch_gpus = calloc((size_t)cluster->most_gpus + 1, sizeof *cluster->scratch_gpus);
    if (!cluster->scratch_gpus || !cluster->nodes || !cluster->extras || !cluster->geometries ||
        !cluster->gpus || !cluster->node_of_gpu || !cluster->nodes_offering || !cluster->briefs ||
        !cluster->dynamic_states || !cluster->search ||
        !change_log_init(&cluster->changed_nodes, cluster->node_count) ||
        !change_log_init(&cluster->changed_gpus, (uint32_t)gpus - 1))
        return MIG_NO_MEMORY;

    enum mig_status status = MIG_OK;

    for (uint32_t i = 0; status == MIG_OK && i < cluster->node_count; i++)
        status = add_node(cluster, i);
    return status;
}

enum mig_status mig_cluster_create_for_abi(const struct mig_node_spec *nodes, size_t node_count,
                                           struct mig_cluster **out, uint32_t abi)
{
    if (!abi_is_known(abi))
        return MIG_BAD_ABI;
    if (node_count > MAX_NODES)
        return MIG_BAD_NODE;

    struct mig_cluster *cluster = calloc(1, sizeof *cluster);

    if (!cluster)
        return MIG_NO_MEMORY;
    cluster->abi = abi;
    cluster->specs = nodes;
    if (abi < MIG_POLICY_ABI)
        cluster->specs = cluster->own_specs =
            abi_copy(ABI_NODE_SPEC, MIG_POLICY_ABI, nodes, abi, node_count);
    cluster->node_count = (uint32_t)node_count;

    enum mig_status status = cluster->specs || !node_count ? build(cluster) : MIG_NO_MEMORY;

    if (status == MIG_OK)
        *out = cluster;
    else
        mig_cluster_destroy(cluster);
    return status;
}

void mig_cluster_destroy(struct mig_cluster *cluster)
{
    if (!cluster)
        return;
    while (cluster->newest_request) {
        struct mig_request *request = cluster->newest_request;

        cluster->newest_request = request->older;
        request_destroy(request);
    }
    for (uint32_t i = 0; cluster->extras && i < cluster->node_count; i++) {
        free(cluster->extras[i].replicas_taken);
        free(cluster->extras[i].counters_used);
    }
    for (uint32_t i = 0; i < cluster->geometry_count; i++)
        mig_geometry_destroy(cluster->geometries[i]);
    device_search_destroy(cluster->search);
    free(cluster->changed_gpus.ring);
    free(cluster->changed_nodes.ring);
    free(cluster->scratch_gpus);
    free(cluster->briefs);
    free(cluster->dynamic_states);
    free(cluster->nodes_offering);
    free(cluster->node_of_gpu);
    free(cluster->gpus);
    free(cluster->geometries);
    free(cluster->types);
    free(cluster->extras);
    free(cluster->nodes);
    free(cluster->own_specs);
    free(cluster);
}

void cluster_refresh_gpu(struct mig_cluster *cluster, uint32_t gpu)
{
    const struct mig_gpu_status *status = &cluster->gpus[gpu].status;
    struct gpu_brief brief = {status->available, status->held_units ? 0 : status->available};
    struct node *node = &cluster->nodes[cluster->node_of_gpu[gpu]];

    node->idle_gpus +=
        (uint32_t)(brief.idle_available != 0) - (cluster->briefs[gpu].idle_available != 0);
    cluster->briefs[gpu] = brief;
    cluster->dynamic_states[gpu] =
        status->dynamic && !cluster->gpus[gpu].share_used ? status->state : MIG_NO_STATE;
    change_log_add(&cluster->changed_gpus, gpu);
}

static uint32_t largest_share_room(const struct gpu *gpus, uint32_t count)
{
    uint32_t room = 0;

    for (uint32_t i = 0; i < count; i++)
        room = gpus[i].status.share_room > room ? gpus[i].status.share_room : room;
    return room;
}

void cluster_refresh_node(struct mig_cluster *cluster, uint32_t index)
{
    struct node *node = &cluster->nodes[index];
    /* Volatile, since a vector load of the brief that was just stored would stall. */
    const volatile struct gpu_brief *briefs = &cluster->briefs[node->status.first_gpu];
    struct gpu_brief all = {0};

    for (size_t i = 0; i < node->status.gpu_count; i++) {
        all.available |= briefs[i].available;
        all.idle_available |= briefs[i].idle_available;
    }
    FOR_EACH_BIT(profile, all.available ^ node->status.available)
        bitset_flip(&cluster->nodes_offering[profile * cluster->node_words], index);
    node->status.available = all.available;
    node->status.share_room = all.idle_available & BIT(MIG_SHARE_OF_GPU) ? MIG_FULL_SHARE : 0;
    if (all.available & ~all.idle_available & BIT(MIG_SHARE_OF_GPU))
        node->status.share_room =
            largest_share_room(gpus_of_node(cluster, index), node->status.gpu_count);
    node->idle_available = all.idle_available;

    change_log_add(&cluster->changed_nodes, index);
}

uint64_t *cluster_replica_set(const struct mig_cluster *cluster, uint32_t node,
                              struct mig_device device)
{
    const struct node_type *type = type_of_node(cluster, node);
    const struct node_extras *extras = &cluster->extras[node];

    if (!(type->time_sliced & BIT(device.profile)))
        return NULL;
    return &extras->replicas_taken[((size_t)device.gpu * type->geometry->slices + device.start) *
                                   extras->replica_words];
}

void cluster_prefetch(const struct mig_cluster *cluster, uint32_t node, uint32_t gpu)
{
    __builtin_prefetch(&cluster->nodes[node]);
    __builtin_prefetch(&cluster->nodes[node].service);
    __builtin_prefetch(&cluster->specs[node].cpu_milli);
    __builtin_prefetch(&cluster->specs[node].pod_limit);
    __builtin_prefetch(&cluster->gpus[gpu]);
    __builtin_prefetch(&cluster->gpus[gpu].profile_at);
    __builtin_prefetch(&cluster->gpus[gpu].used_at[MIG_MAX_SLICES / 2]);
    __builtin_prefetch(&cluster->briefs[gpu]);
    __builtin_prefetch(&cluster->dynamic_states[gpu]);
    __builtin_prefetch(&cluster->node_of_gpu[gpu]);
    __asm__ volatile(""); /* Or GCC finds the function free of effects, and drops the call. */
}

uint32_t mig_node_count(const struct mig_cluster *cluster)
{
    return cluster->node_count;
}

uint32_t mig_gpu_count(const struct mig_cluster *cluster)
{
    return cluster->gpu_count;
}

uint32_t mig_type_count(const struct mig_cluster *cluster)
{
    return cluster->type_count;
}

const struct mig_node_spec *mig_node_spec(const struct mig_cluster *cluster, uint32_t node)
{
    return &cluster->specs[node];
}

const struct mig_geometry *mig_node_geometry(const struct mig_cluster *cluster, uint32_t node)
{
    return type_of_node(cluster, node)->geometry;
}

const struct mig_node_status *mig_node_status(const struct mig_cluster *cluster, uint32_t node)
{
    return &cluster->nodes[node].status;
}

const struct mig_gpu_status *mig_gpu_status(const struct mig_cluster *cluster, uint32_t node,
                                            unsigned gpu)
{
    return &gpus_of_node(cluster, node)[gpu].status;
}

size_t mig_gpu_devices(const struct mig_cluster *cluster, uint32_t node, unsigned gpu,
                       struct mig_device_status devices[MIG_MAX_SLICES])
{
    const struct gpu *own = &gpus_of_node(cluster, node)[gpu];
    size_t count = 0;

    FOR_EACH_BIT(start, own->devices)
        devices[count++] = (struct mig_device_status){
            {own->profile_at[start], (uint8_t)start}, own->used_at[start], own->share_used};
    return count;
}

unsigned mig_node_replicas(const struct mig_cluster *cluster, uint32_t node, unsigned profile)
{
    return type_of_node(cluster, node)->replicas[profile];
}
