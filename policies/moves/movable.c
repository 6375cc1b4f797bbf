#include "policies/moves/movable.h"

#include "migpolicy/supply.h"

struct request_key {
    uint64_t needs; /* 0 until it is worked out. */
    uint64_t nodes;
    int64_t least_units;
    bool takes_cores;
};

static uint64_t hash_needs(const struct mig_cluster *cluster, const struct mig_request *request)
{
    uint64_t hash = 0;

    for (uint32_t type = 0; type < cluster->type_count; type++) {
        for (size_t want = 0; want < request->spec.want_count; want++) {
            struct need need = request_need(request, type, want);
            const struct part *part = &request_parts(request, type)[want];

            hash = hash_add(hash_add(hash, need.barred_gpus),
                            (uint64_t)need.share << 32 | need.profiles);
            hash = hash_add(hash, (uint64_t)part->count << 8 | request->spec.wants[want].same_gpu);
            for (size_t i = 0; i < PART_AMOUNTS; i++)
                hash = hash_add(hash, part->amounts[i]);
        }
    }
    return hash | 1;
}

static struct request_key key_of(struct movables *movables, const struct mig_request *request)
{
    const struct mig_cluster *cluster = movables->tenancy.cluster;

    if (request->id >= movables->key_count) {
        size_t count = 2 * (size_t)cluster->request_count;
        struct request_key *keys =
            pool_grow(movables->pool, movables->keys, movables->key_count, count, sizeof *keys);

        if (!keys)
            return (struct request_key){0};
        movables->keys = keys;
        movables->key_count = count;
    }

    struct request_key *key = &movables->keys[request->id];

    if (!key->needs) {
        key->needs = hash_needs(cluster, request);
        key->least_units = mig_request_units(cluster, request);
        for (size_t i = 0; i < cluster->type_count * request->spec.want_count; i++)
            key->takes_cores |= request->parts[i].amounts[PART_CORES] > 0;
        for (size_t word = 0; word < cluster->node_words; word++)
            key->nodes = hash_add(key->nodes, request->allowed[word]);
    }
    return *key;
}

static uint64_t hash_amounts(uint64_t hash, const struct mig_pod *pod)
{
    hash = hash_add(hash_add(hash, (uint64_t)pod->cpu_milli), (uint64_t)pod->memory_bytes);
    return hash_add(hash, pod->request->has_extras ? pod->request->id + 1 : 0);
}

void movables_describe(struct movables *movables, const struct mig_pod *pod, struct movable *out)
{
    struct request_key key = key_of(movables, pod->request);

    out->pod = pod;
    out->least_units = key.least_units;
    out->takes_cores = key.takes_cores;
    out->kind[DEVICES_ONLY] =
        hash_add(hash_add(key.needs, key.nodes), pod->bound ? pod->node + 1 : 0);
    out->kind[IN_FULL] = hash_amounts(out->kind[DEVICES_ONLY], pod);
}

static void describe_holding(struct movables *movables, struct movable *own)
{
    const struct mig_cluster *cluster = movables->tenancy.cluster;
    const struct mig_request *request = own->tenant.pod->request;
    const struct mig_decision *held = &own->tenant.held;
    const struct node_type *type = type_of_node(cluster, held->node);
    uint64_t hash = key_of(movables, request).needs;
    uint64_t which_gpus = 0;

    own->gpu = held->device_count ? held->devices->gpu : NO_GPU;
    own->has_whole_gpus = !type->slices;
    for (uint32_t i = 0; i < held->device_count; i++) {
        struct mig_device device = held->devices[i];
        const struct part *part = part_of(request, (uint32_t)(type - cluster->types), device.want);
        const struct mig_gpu_status *gpu = &gpus_of_node(cluster, held->node)[device.gpu].status;
        uint64_t device_hash =
            hash_add((uint64_t)device.start << 16 | (uint64_t)device.profile << 8 | device.want,
                     2U * gpu->dynamic + gpu->withheld);

        /* The last replica weighs a few units more than the others. */
        own->units +=
            part ? part->share * UNITS_PER_SHARE
                 : type->replica_units[device.profile] + type->replicas[device.profile] - 1;
        own->gpu = own->gpu == device.gpu ? own->gpu : SEVERAL_GPUS;
        own->has_whole_gpus &= !part && type->replica_units[device.profile] == MIG_GPU_UNITS;
        hash += device_hash;
        which_gpus += hash_add(device_hash, device.gpu);
    }
    own->on_gpu[DEVICES_ONLY] = hash_add(hash, own->kind[DEVICES_ONLY]);
    own->on_gpu[IN_FULL] =
        hash_amounts(hash_add(hash_add(hash, own->kind[IN_FULL]), own->budget), own->tenant.pod);
    for (enum view view = 0; view < VIEWS; view++)
        own->holding[view] = own->on_gpu[view] + (own->has_whole_gpus ? 0 : which_gpus);
}

static int by_gpu_and_size(const void *a, const void *b)
{
    const struct movable *first = a;
    const struct movable *second = b;
    const int64_t differences[] = {(int64_t)first->gpu - second->gpu, second->units - first->units,
                                   second->tenant.pod->cpu_milli - first->tenant.pod->cpu_milli,
                                   /* The youngest has the least work to lose. */
                                   (first->tenant.started_ms < second->tenant.started_ms) -
                                       (first->tenant.started_ms > second->tenant.started_ms),
                                   (first->tenant.start_order < second->tenant.start_order) -
                                       (first->tenant.start_order > second->tenant.start_order),
                                   first->tenant.held.devices - second->tenant.held.devices};

    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static bool reserve(struct pool *pool, struct node_pods *own, const struct mig_tenant *tenants,
                    size_t count)
{
    size_t devices = count; /* A spare one for each, so that their order shows in the pointers. */

    for (size_t i = 0; i < count; i++)
        devices += tenants[i].held.device_count;
    if (count > own->pod_capacity) {
        own->pod_capacity = count + own->pod_capacity;
        own->pods = POOL_NEW(pool, struct movable, own->pod_capacity);
    }
    if (devices > own->device_capacity) {
        own->device_capacity = devices + own->device_capacity;
        own->devices = POOL_NEW(pool, struct mig_device, own->device_capacity);
    }
    return !pool->failed;
}

static int64_t free_units_of(const struct mig_cluster *cluster, uint32_t node)
{
    int64_t units = 0;

    for (uint32_t i = 0; i < cluster->nodes[node].status.gpu_count; i++) {
        const struct mig_gpu_status *gpu = &gpus_of_node(cluster, node)[i].status;

        if (!gpu->withheld)
            units += MIG_GPU_UNITS - gpu->held_units - (gpu->dynamic ? 0 : gpu->stranded_units);
    }
    return units;
}

static void raise_to(int64_t *most, int64_t value)
{
    *most = value > *most ? value : *most;
}

static void list_node(void *data, uint32_t node)
{
    struct movables *movables = data;
    struct node_pods *own = &movables->nodes[node];

    if (own->version == movables->version) /* It is in the log several times. */
        return;

    struct mig_tenant *tenants = NULL;
    size_t count = movables->tenancy.list(movables->tenancy.data, node, &tenants);

    if (!reserve(movables->pool, own, tenants, count))
        return;
    movables->free_units -= own->free_units;
    *own = (struct node_pods){.pods = own->pods,
                              .free_units = free_units_of(movables->tenancy.cluster, node),
                              .version = movables->version,
                              .devices = own->devices,
                              .pod_capacity = own->pod_capacity,
                              .device_capacity = own->device_capacity};
    movables->free_units += own->free_units;

    struct mig_device *devices = own->devices;

    for (const struct mig_tenant *tenant = tenants; tenant < tenants + count; tenant++) {
        const struct mig_pod *pod = movables->replacement(movables->tenancy.data, tenant);
        const struct mig_budgets *budgets = movables->budgets;
        const uint32_t *covering = NULL;
        size_t budget_count = budgets ? budgets->covering(budgets->data, tenant, &covering) : 0;

        if (!pod || budget_count > 1) /* The Eviction API refuses a pod under two budgets. */
            continue;

        struct movable *added = &own->pods[own->count++];

        *added =
            (struct movable){.tenant = *tenant, .budget = budget_count ? *covering : NO_BUDGET};
        added->tenant.held.devices = devices;
        for (uint32_t i = 0; i < tenant->held.device_count; i++)
            devices[i] = tenant->held.devices[i];
        devices += tenant->held.device_count + 1;
        movables_describe(movables, pod, added);
        describe_holding(movables, added);
        own->with_devices += added->gpu != NO_GPU;
        raise_to(&own->most_units, added->units);
        raise_to(&own->most_cpu_milli, tenant->pod->cpu_milli);
        raise_to(&own->most_memory_bytes, tenant->pod->memory_bytes);
        raise_to(&own->most_shrinkage, added->units - added->least_units);
    }
    if (own->count)
        qsort(own->pods, own->count, sizeof *own->pods, by_gpu_and_size);
}

void movables_catch_up(struct movables *movables)
{
    const struct change_log *log = &movables->tenancy.cluster->changed_nodes;

    if (movables->seen == log->count)
        return;
    movables->version++;
    change_log_catch_up(log, &movables->seen, list_node, movables);
}
