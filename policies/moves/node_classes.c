#include "policies/moves/node_classes.h"

#include <string.h>

/* What some classes, or a node's signature, were worked out from. */
struct basis {
    uint64_t version;
    uint32_t request_count;
    int32_t priority;
};

struct signature {
    uint64_t hash;
    struct basis basis;
};

struct classifier {
    struct movables *movables;
    const struct mig_request *newest_request;
    uint64_t *admitted; /* By node: a hash of the requests that may use it. */
    bool *by_position;  /* By type: some request tells its GPUs apart. */
    uint64_t *gpu_hashes;
    uint32_t *slots; /* A hash table of the last node of each class. */
    size_t slot_mask;
    struct {
        struct node_classes classes;
        struct basis basis;
        struct signature *signatures;
    } views[VIEWS];
};

struct classifier *classifier_create(struct movables *movables)
{
    const struct mig_cluster *cluster = movables->tenancy.cluster;
    struct pool *pool = movables->pool;
    struct classifier *classifier = POOL_NEW(pool, struct classifier, 1);

    if (!classifier)
        return NULL;
    classifier->movables = movables;
    classifier->admitted = POOL_NEW(pool, uint64_t, cluster->node_count);
    classifier->by_position = POOL_NEW(pool, bool, cluster->type_count);
    classifier->gpu_hashes = POOL_NEW(pool, uint64_t, cluster->most_gpus);
    while (classifier->slot_mask < 2 * (size_t)cluster->node_count)
        classifier->slot_mask = 2 * classifier->slot_mask + 1;
    classifier->slots = POOL_NEW(pool, uint32_t, classifier->slot_mask + 1);
    for (enum view view = 0; view < VIEWS; view++) {
        classifier->views[view].classes.first = POOL_NEW(pool, uint32_t, cluster->node_count);
        classifier->views[view].classes.next = POOL_NEW(pool, uint32_t, cluster->node_count);
        classifier->views[view].signatures = POOL_NEW(pool, struct signature, cluster->node_count);
    }
    return pool->failed ? NULL : classifier;
}

static void note_new_requests(struct classifier *classifier)
{
    const struct mig_cluster *cluster = classifier->movables->tenancy.cluster;

    for (const struct mig_request *request = cluster->newest_request;
         request != classifier->newest_request; request = request->older) {
        uint64_t hash = hash_add(0, request->id);

        for (size_t word = 0;
             request->nodes->allowed_count < cluster->node_count && word < cluster->node_words;
             word++)
            FOR_EACH_BIT(bit, request->allowed[word])
                classifier->admitted[word * 64 + bit] += hash;
        for (uint32_t type = 0; type < cluster->type_count; type++)
            for (size_t want = 0; want < request->spec.want_count; want++)
                classifier->by_position[type] |= request_need(request, type, want).barred_gpus != 0;
    }
    classifier->newest_request = cluster->newest_request;
}

static uint64_t hash_gpu(const struct gpu *gpu)
{
    uint64_t hash =
        (uint64_t)gpu->share_used << 2 | (uint64_t)gpu->status.dynamic << 1 | gpu->status.withheld;

    FOR_EACH_BIT(start, gpu->devices)
        hash = hash_add(hash,
                        start << 24 | (uint64_t)gpu->profile_at[start] << 16 | gpu->used_at[start]);
    for (size_t i = 0; gpu->share_used && i < PART_AMOUNTS; i++)
        hash = hash_add(hash, gpu->parts.amounts[i]);
    return hash;
}

static uint64_t hash_room(const struct mig_cluster *cluster, uint32_t node)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;
    const struct mig_node_spec *spec = &cluster->specs[node];
    uint64_t hash = hash_add((uint64_t)status->cpu_free_milli, (uint64_t)status->memory_free_bytes);

    for (size_t i = 0; i < spec->counter_count; i++) {
        for (const char *letter = spec->counters[i].resource; *letter; letter++)
            hash = 31 * hash + (uint8_t)*letter;
        hash = hash_add(
            hash, (uint64_t)(spec->counters[i].amount - cluster->extras[node].counters_used[i]));
    }
    return hash_add(hash, (uint64_t)status->pod_slots_free);
}

/* Sums leave out the order of the GPUs and of the pods. */
static uint64_t sign(const struct classifier *classifier, enum view view, uint32_t node,
                     int32_t priority)
{
    const struct mig_cluster *cluster = classifier->movables->tenancy.cluster;
    const struct node_pods *pods = &classifier->movables->nodes[node];
    const struct mig_node_status *status = &cluster->nodes[node].status;
    uint64_t *gpus = classifier->gpu_hashes;
    bool by_position = classifier->by_position[status->type];
    uint64_t sum = view == IN_FULL ? hash_room(cluster, node) : 0;

    if (view == IN_FULL && cluster->peers) /* Their rules see a node's labels, and all its pods. */
        return hash_add(0, node);
    for (uint32_t i = 0; i < status->gpu_count; i++)
        gpus[i] = hash_gpu(&gpus_of_node(cluster, node)[i]);
    for (uint32_t i = 0; i < (view == IN_FULL ? pods->count : pods->with_devices); i++) {
        const struct movable *pod = &pods->pods[i];

        if (pod->tenant.pod->priority > priority)
            continue;
        if (pod->gpu == NO_GPU || pod->gpu == SEVERAL_GPUS)
            sum += pod->holding[view];
        else
            gpus[pod->gpu] += pod->on_gpu[view];
        by_position |= pod->gpu == SEVERAL_GPUS && !pod->has_whole_gpus;
    }
    for (uint32_t i = 0; i < status->gpu_count; i++)
        sum += hash_add(gpus[i], by_position ? i + 1 : 0);
    return hash_add(hash_add(sum, status->type), classifier->admitted[node]);
}

static bool is_same(struct basis a, struct basis b)
{
    return a.version == b.version && a.request_count == b.request_count && a.priority == b.priority;
}

const struct node_classes *classifier_classes(struct classifier *classifier, enum view view,
                                              int32_t priority)
{
    const struct movables *movables = classifier->movables;
    const struct mig_cluster *cluster = movables->tenancy.cluster;
    struct node_classes *classes = &classifier->views[view].classes;
    struct signature *signatures = classifier->views[view].signatures;
    struct basis basis = {movables->version, cluster->request_count, priority};

    if (is_same(basis, classifier->views[view].basis))
        return classes;
    classifier->views[view].basis = basis;
    note_new_requests(classifier);
    memset(classifier->slots, UINT8_MAX, (classifier->slot_mask + 1) * sizeof *classifier->slots);
    classes->count = 0;
    classes->version++;
    for (uint32_t node = 0; node < cluster->node_count; node++) {
        struct signature *own = &signatures[node];

        basis.version = movables->nodes[node].version;
        if (!is_same(basis, own->basis))
            *own = (struct signature){sign(classifier, view, node, priority), basis};

        size_t slot = own->hash & classifier->slot_mask;

        while (classifier->slots[slot] != MIG_NO_NODE &&
               signatures[classifier->slots[slot]].hash != own->hash)
            slot = (slot + 1) & classifier->slot_mask;
        if (classifier->slots[slot] == MIG_NO_NODE)
            classes->first[classes->count++] = node;
        else
            classes->next[classifier->slots[slot]] = node;
        classes->next[node] = MIG_NO_NODE;
        classifier->slots[slot] = node;
    }
    return classes;
}
