/* Creates a cluster, keeps its summaries up to date, and answers questions about it. */
#include <stdlib.h>

#include "policies/cluster/cluster.h"
#include "policies/cluster/device_search.h"
#include "policies/cluster/node_filters.h"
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

static void allocate_extras(struct pool *pool, struct node_extras *extras,
                            const struct mig_node_spec *spec, const struct node_type *type)
{
    FOR_EACH_BIT(profile, type->time_sliced)
        if (bitset_words(type->replicas[profile]) > extras->replica_words)
            extras->replica_words = bitset_words(type->replicas[profile]);
    if (type->time_sliced)
        extras->replicas_taken = POOL_NEW(
            pool, uint64_t, extras->replica_words * spec->gpu_count * type->geometry->slices);
    if (spec->counter_count)
        extras->counters_used = POOL_NEW(pool, int64_t, spec->counter_count);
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
    node->cpu_milli = spec->cpu_milli;
    node->memory_bytes = spec->memory_bytes;
    node->pod_limit = spec->pod_limit;

    enum mig_status status = cluster_find_type(cluster, spec, true, &node->status.type);

    if (status != MIG_OK)
        return status;

    const struct node_type *type = type_of_node(cluster, index);

    allocate_extras(&cluster->pool, &cluster->extras[index], spec, type);
    if (cluster->pool.failed)
        return MIG_NO_MEMORY;
    for (unsigned i = 0; i < spec->gpu_count; i++) {
        struct gpu *gpu = &cluster->gpus[cluster->gpu_count];

        if (!gpu_init(gpu, type, spec->gpus ? &spec->gpus[i] : NULL))
            return MIG_BAD_NODE;
        cluster->node_of_gpu[cluster->gpu_count++] = index;
        cluster_refresh_gpu(cluster, index, i);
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
    struct pool *pool = &cluster->pool;
    uint32_t gpus = 0;

    for (uint32_t i = 0; i < cluster->node_count; i++) {
        const struct mig_node_spec *spec = &cluster->specs[i];

        if (!spec_is_valid(spec))
            return MIG_BAD_NODE;
        gpus += spec->gpu_count;
        if (spec->gpu_count > cluster->most_gpus)
            cluster->most_gpus = spec->gpu_count;
    }

    cluster->node_words = bitset_words(cluster->node_count);
    cluster->nodes = POOL_NEW(pool, struct node, cluster->node_count);
    cluster->extras = POOL_NEW(pool, struct node_extras, cluster->node_count);
    cluster->geometries = POOL_NEW(pool, struct mig_geometry *, cluster->node_count);
    cluster->gpus = POOL_NEW(pool, struct gpu, gpus);
    cluster->node_of_gpu = POOL_NEW(pool, uint32_t, gpus);
    cluster->filters = node_filters_create(pool, cluster, &cluster->changed_nodes);
    cluster->dynamic_states = POOL_NEW(pool, uint16_t, gpus);
    cluster->summaries = POOL_NEW(pool, struct gpu_summary, gpus);
    cluster->search = device_search_create(pool, cluster->most_gpus);
    cluster->scratch_gpus = POOL_NEW(pool, struct gpu, cluster->most_gpus);
    if (pool->failed || !change_log_init(&cluster->changed_nodes, cluster->node_count) ||
        !change_log_init(&cluster->changed_gpus, gpus))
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
            abi_copy(&cluster->pool, ABI_NODE_SPEC, MIG_POLICY_ABI, nodes, abi, node_count);
    cluster->node_count = (uint32_t)node_count;

    enum mig_status status = cluster->pool.failed ? MIG_NO_MEMORY : build(cluster);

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
    for (uint32_t i = 0; i < cluster->geometry_count; i++)
        mig_geometry_destroy(cluster->geometries[i]);
    free(cluster->changed_gpus.ring);
    free(cluster->changed_nodes.ring);
    free(cluster->types);
    pool_free(&cluster->pool);
    free(cluster);
}

void cluster_refresh_gpu(struct mig_cluster *cluster, uint32_t index, unsigned within)
{
    struct node *node = &cluster->nodes[index];
    uint32_t gpu = node->status.first_gpu + within;
    const struct mig_gpu_status *status = &cluster->gpus[gpu].status;
    struct gpu_summary summary = {.available = status->available,
                                  .idle_available = status->held_units ? 0 : status->available};

    node->idle_gpus +=
        (uint32_t)(summary.idle_available != 0) - (cluster->summaries[gpu].idle_available != 0);
    cluster->summaries[gpu].both = summary.both;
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
    /* Volatile, since a vector load of the summary that was just stored would stall. */
    const volatile struct gpu_summary *summaries = &cluster->summaries[node->status.first_gpu];
    struct gpu_summary all = {0};
    size_t left = node->status.gpu_count;

    /* GCC does not unroll a loop of volatile loads by itself. */
    for (; left >= 4; left -= 4, summaries += 4)
        all.both |= summaries[0].both | summaries[1].both | summaries[2].both | summaries[3].both;
    for (; left; left--, summaries++)
        all.both |= summaries->both;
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
    __builtin_prefetch(&cluster->nodes[node].pod_limit);
    __builtin_prefetch(&cluster->gpus[gpu]);
    __builtin_prefetch(&cluster->gpus[gpu].used_at[MIG_MAX_SLICES / 2]);
    __builtin_prefetch(&cluster->summaries[gpu]);
    __builtin_prefetch(&cluster->dynamic_states[gpu]);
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
