#include "policies/index/gpu_index.h"

#include <string.h>

#include "policies/index/gpu_set.h"

struct gpu_index {
    const struct mig_cluster *cluster;
    uint64_t seen;
    struct pool *pool;
    struct gpu_set_size set_size;
    struct gpu_group **order; /* All groups: first those in use, from the fullest down. */
    uint32_t used;            /* Never more than there are GPUs. */
    struct gpu_group **group_of_gpu;
    struct gpu_group **buckets;
    size_t bucket_mask;
};

struct gpu_index *gpu_index_create(struct mig_context *context)
{
    const struct mig_cluster *cluster = context->cluster;
    struct pool *pool = &context->pool;
    struct gpu_index *index = POOL_NEW(pool, struct gpu_index, 1);
    size_t slots = (size_t)cluster->gpu_count + 1;

    if (!index)
        return NULL;
    index->cluster = cluster;
    index->pool = pool;
    index->seen = NEVER_CAUGHT_UP;
    index->set_size = gpu_set_size(cluster->gpu_count);
    while (index->bucket_mask < slots)
        index->bucket_mask = 2 * index->bucket_mask + 1;
    index->order = POOL_NEW(pool, struct gpu_group *, slots);
    index->group_of_gpu = POOL_NEW(pool, struct gpu_group *, slots);
    index->buckets = POOL_NEW(pool, struct gpu_group *, index->bucket_mask + 1);
    return pool->failed ? NULL : index;
}

static bool alike(const struct gpu_group_key *a, const struct gpu_group_key *b)
{
    return a->held_units == b->held_units && a->available == b->available && a->type == b->type &&
           a->share_room == b->share_room && a->state == b->state && a->spare == b->spare;
}

/* The link that points to the group of such GPUs, or to NULL. */
static struct gpu_group **find_link(const struct gpu_index *index, const struct gpu_group_key *key)
{
    uint64_t hash = mix_bits((uint64_t)key->held_units + ((uint64_t)key->available << 32) +
                             ((uint64_t)key->type << 16) + key->state);
    struct gpu_group **link = &index->buckets[hash & index->bucket_mask];

    while (*link && !alike(&(*link)->key, key))
        link = &(*link)->next_in_bucket;
    return link;
}

static void leave_group(struct gpu_index *index, uint32_t gpu)
{
    struct gpu_group *group = index->group_of_gpu[gpu];

    index->group_of_gpu[gpu] = NULL;
    gpu_set_flip(group->members, index->set_size, gpu);
    if (--group->size)
        return;

    uint32_t at = 0;

    *find_link(index, &group->key) = group->next_in_bucket;
    while (index->order[at] != group)
        at++;
    memmove(&index->order[at], &index->order[at + 1],
            (--index->used - at) * sizeof(struct gpu_group *));
    index->order[index->used] = group;
}

static void join_group(struct gpu_index *index, uint32_t gpu, const struct gpu_group_key *key)
{
    struct gpu_group **link = find_link(index, key);
    struct gpu_group *group = *link;

    if (!group) {
        size_t words = index->set_size.member_words + index->set_size.summary_words;

        group = index->order[index->used];
        if (!group &&
            !(group = pool_calloc(index->pool, 1, sizeof *group + words * sizeof *group->members)))
            return;
        group->key = *key;
        group->next_in_bucket = NULL;

        uint32_t at = index->used++;

        for (; at && index->order[at - 1]->key.held_units < key->held_units; at--)
            index->order[at] = index->order[at - 1];
        index->order[at] = *link = group;
    }
    index->group_of_gpu[gpu] = group;
    group->size++;
    gpu_set_flip(group->members, index->set_size, gpu);
}

static void refresh_gpu(void *data, uint32_t number)
{
    struct gpu_index *index = data;
    const struct mig_cluster *cluster = index->cluster;
    const struct gpu *gpu = &cluster->gpus[number];

    if (index->group_of_gpu[number])
        leave_group(index, number);
    if (gpu->status.available)
        join_group(index, number,
                   &(struct gpu_group_key){
                       .held_units = gpu->status.held_units,
                       .type = cluster->nodes[cluster->node_of_gpu[number]].status.type,
                       .available = gpu->status.available,
                       .share_room = gpu->status.share_room,
                       .state = gpu->status.state,
                       .spare = gpu->spare});
}

void gpu_index_prefetch(const struct gpu_index *index, uint32_t gpu)
{
    __builtin_prefetch(&index->group_of_gpu[gpu]);
    __asm__ volatile(""); /* Or GCC finds the function free of effects, and drops the call. */
}

struct gpu_groups gpu_index_catch_up(struct gpu_index *index)
{
    change_log_catch_up(&index->cluster->changed_gpus, &index->seen, refresh_gpu, index);
    return (struct gpu_groups){(const struct gpu_group *const *)index->order, index->used};
}

/* The group's lowest GPU below `limit` on a node that fits; else `limit`. */
static uint32_t first_fitting(const struct gpu_index *index, const struct gpu_group *group,
                              const struct mig_context *context, const struct mig_pod *pod,
                              uint32_t limit)
{
    uint32_t unfit_node = MIG_NO_NODE;

    FOR_EACH_GPU_IN(gpu, group->members, index->set_size) {
        uint32_t node = index->cluster->node_of_gpu[gpu];

        if (gpu >= limit)
            return limit;
        if (pod->request->detailed &&
            !mig_gpu_serves(index->cluster, pod->request, node,
                            gpu - index->cluster->nodes[node].status.first_gpu, 0))
            continue;
        if (node != unfit_node && context_fits(context, pod, node))
            return gpu;
        unfit_node = node;
    }
    return limit;
}

static bool can_supply(const struct gpu_group_key *gpu, struct need need)
{
    return (gpu->available & need.profiles) && gpu->share_room >= need.share;
}

static uint32_t node_of(const struct gpu_index *index, uint32_t gpu)
{
    return gpu == NO_GPU ? MIG_NO_NODE : index->cluster->node_of_gpu[gpu];
}

static uint32_t cheapest_of_few(const struct gpu_index *index, const struct mig_context *context,
                                const struct mig_pod *pod, gpu_cost_f *cost, const void *data)
{
    const struct mig_cluster *cluster = index->cluster;
    struct few_nodes few = pod->request->few;
    uint32_t best = MIG_NO_NODE;
    int64_t lowest = 0;

    for (const uint32_t *node = few.nodes; node < few.nodes + few.count; node++) {
        const struct mig_node_status *status = &cluster->nodes[*node].status;
        struct need need = request_need(pod->request, status->type, 0);

        if (!context_fits(context, pod, *node))
            continue;
        for (uint32_t i = 0; i < status->gpu_count; i++) {
            const struct gpu_group *group = index->group_of_gpu[status->first_gpu + i];
            const struct gpu_group_key *key = group ? &group->key : NULL;

            if (!key || !can_supply(key, need) ||
                (pod->request->detailed && !mig_gpu_serves(cluster, pod->request, *node, i, 0)))
                continue;

            int64_t price = cost(data, key, need);

            if (best == MIG_NO_NODE || price < lowest) {
                best = *node;
                lowest = price;
            }
        }
    }
    return best;
}

uint32_t gpu_index_cheapest(struct gpu_index *index, struct mig_context *context,
                            const struct mig_pod *pod, gpu_cost_f *cost, const void *data)
{
    int64_t lowest = INT64_MAX;
    uint32_t best = NO_GPU;

    gpu_index_catch_up(index);
    if (pod->request->few.nodes)
        return cheapest_of_few(index, context, pod, cost, data);
    for (uint32_t i = 0; i < index->used; i++) {
        const struct gpu_group *group = index->order[i];
        struct need need = request_need(pod->request, group->key.type, 0);

        if (!can_supply(&group->key, need))
            continue;

        int64_t price = cost(data, &group->key, need);
        uint32_t gpu = price > lowest ? NO_GPU
                                      : first_fitting(index, group, context, pod,
                                                      price < lowest ? NO_GPU : best);

        if (gpu != NO_GPU) {
            lowest = price;
            best = gpu;
        }
    }
    return node_of(index, best);
}

static size_t list_of_few(const struct gpu_index *index, const struct gpu_group *group,
                          const struct mig_context *context, const struct mig_pod *pod,
                          uint32_t *gpus, size_t most)
{
    struct few_nodes few = pod->request->few;
    size_t count = 0;

    for (const uint32_t *node = few.nodes; node < few.nodes + few.count; node++) {
        const struct mig_node_status *status = &index->cluster->nodes[*node].status;

        for (uint32_t gpu = status->first_gpu;
             gpu < status->first_gpu + status->gpu_count && count < most; gpu++)
            if (bitset_has(group->members, gpu) && context_fits(context, pod, *node))
                gpus[count++] = gpu;
    }
    return count;
}

/* Members mostly lie in different words, but not predictably, so no branch depends on that. */
size_t gpu_index_list(const struct gpu_index *index, const struct gpu_group *group,
                      const struct mig_context *context, const struct mig_pod *pod, uint32_t *gpus,
                      size_t most)
{
    const struct mig_cluster *cluster = index->cluster;
    const uint64_t *summary = group->members + index->set_size.member_words;
    const uint64_t *allowed = pod->request->allowed;
    bool is_plain = !pod->request->has_extras && !pod->bound && !context->declined;
    uint64_t words = *summary;
    uint64_t unseen = UINT64_MAX;
    size_t first_word = 0;
    size_t count = 0;

    if (pod->request->few.nodes)
        return list_of_few(index, group, context, pod, gpus, most);
    for (size_t left = group->size; (left != 0) & (count < most); left--) {
        for (; !words; first_word += 64)
            words = *++summary;

        size_t word = first_word + lowest_bit(words);
        uint64_t bits = group->members[word] & unseen;
        uint64_t later = bits & (bits - 1);
        uint32_t gpu = (uint32_t)(word * 64 + lowest_bit(bits));
        uint32_t node = cluster->node_of_gpu[gpu];

        unseen = later | -(uint64_t)!later;
        words &= words - !later;
        gpus[count] = gpu;
        if (is_plain ? fit_amounts(cluster, pod, node) && bitset_has(allowed, node)
                     : context_fits(context, pod, node))
            count++;
    }
    return count;
}
