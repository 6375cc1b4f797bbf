#include "policies/index/gpu_index.h"

#include <string.h>

#define NO_GROUP UINT32_MAX
#define NO_GPU UINT32_MAX
#define MANY_NODES 16

struct group {
    struct gpu_group_key key;
    uint32_t size;
    uint32_t next_in_bucket;
    /* A bit per GPU, then a bit per word of those. Kept, all zeros, while the group is unused. */
    uint64_t *members;
};

struct offer {
    int64_t cost;
    const struct group *group;
};

struct gpu_index {
    const struct mig_cluster *cluster;
    enum gpu_grouping grouping;
    uint64_t seen;
    struct pool *pool;
    size_t member_words;
    size_t summary_words;
    struct group *groups; /* There are never more groups in use than GPUs. */
    uint32_t *order;      /* All groups: first those in use, from the fullest down. */
    uint32_t used;
    uint32_t *group_of_gpu;
    struct offer *offers; /* Scratch. */
    uint32_t *buckets;
    size_t bucket_mask;
    uint32_t passed_over; /* Nodes that did not fit, in the last search of the groups. */
};

struct gpu_index *gpu_index_create(struct mig_context *context, enum gpu_grouping grouping)
{
    const struct mig_cluster *cluster = context->cluster;
    struct pool *pool = &context->pool;
    struct gpu_index *index = POOL_NEW(pool, struct gpu_index, 1);
    size_t slots = (size_t)cluster->gpu_count + 1;

    if (!index)
        return NULL;
    index->cluster = cluster;
    index->pool = pool;
    index->grouping = grouping;
    index->seen = NEVER_CAUGHT_UP;
    index->member_words = bitset_words(cluster->gpu_count);
    index->summary_words = bitset_words(index->member_words);
    while (index->bucket_mask < slots)
        index->bucket_mask = 2 * index->bucket_mask + 1;
    index->groups = POOL_NEW(pool, struct group, slots);
    index->order = POOL_NEW(pool, uint32_t, slots);
    index->group_of_gpu = POOL_NEW(pool, uint32_t, slots);
    index->buckets = POOL_NEW(pool, uint32_t, index->bucket_mask + 1);
    index->offers = POOL_NEW(pool, struct offer, slots);
    if (pool->failed)
        return NULL;
    for (uint32_t i = 0; i < slots; i++) {
        index->order[i] = i;
        index->group_of_gpu[i] = NO_GROUP;
    }
    for (size_t i = 0; i <= index->bucket_mask; i++)
        index->buckets[i] = NO_GROUP;
    return index;
}

static bool alike(const struct gpu_group_key *a, const struct gpu_group_key *b)
{
    return a->held_units == b->held_units && a->available == b->available && a->type == b->type &&
           a->share_room == b->share_room && a->state == b->state && a->spare == b->spare;
}

/* The link that points to the group of such GPUs, or to NO_GROUP. */
static uint32_t *find_link(const struct gpu_index *index, const struct gpu_group_key *key)
{
    uint64_t hash = mix_bits((uint64_t)key->held_units + ((uint64_t)key->available << 32) +
                             ((uint64_t)key->type << 16) + key->state);
    uint32_t *link = &index->buckets[hash & index->bucket_mask];

    while (*link != NO_GROUP && !alike(&index->groups[*link].key, key))
        link = &index->groups[*link].next_in_bucket;
    return link;
}

static void flip_member(const struct gpu_index *index, struct group *group, uint32_t gpu)
{
    bool was_empty = !group->members[gpu / 64];

    bitset_flip(group->members, gpu);
    if (was_empty || !group->members[gpu / 64])
        bitset_flip(group->members + index->member_words, gpu / 64);
}

static void leave_group(struct gpu_index *index, uint32_t gpu)
{
    uint32_t number = index->group_of_gpu[gpu];
    struct group *group = &index->groups[number];

    index->group_of_gpu[gpu] = NO_GROUP;
    flip_member(index, group, gpu);
    if (--group->size)
        return;

    uint32_t at = 0;

    *find_link(index, &group->key) = group->next_in_bucket;
    while (index->order[at] != number)
        at++;
    memmove(&index->order[at], &index->order[at + 1], (--index->used - at) * sizeof *index->order);
    index->order[index->used] = number;
}

static void join_group(struct gpu_index *index, uint32_t gpu, const struct gpu_group_key *key)
{
    uint32_t *link = find_link(index, key);

    if (*link == NO_GROUP) {
        struct group *group = &index->groups[index->order[index->used]];

        if (!group->members)
            group->members =
                POOL_NEW(index->pool, uint64_t, index->member_words + index->summary_words);
        if (!group->members)
            return;
        group->key = *key;
        group->next_in_bucket = NO_GROUP;
        *link = index->order[index->used];

        uint32_t at = index->used++;

        for (; at && index->groups[index->order[at - 1]].key.held_units < key->held_units; at--)
            index->order[at] = index->order[at - 1];
        index->order[at] = *link;
    }
    index->group_of_gpu[gpu] = *link;
    index->groups[*link].size++;
    flip_member(index, &index->groups[*link], gpu);
}

static void refresh_gpu(void *data, uint32_t number)
{
    struct gpu_index *index = data;
    const struct mig_cluster *cluster = index->cluster;
    const struct gpu *gpu = &cluster->gpus[number];
    bool by_state = index->grouping == GROUP_BY_STATE;

    if (index->group_of_gpu[number] != NO_GROUP)
        leave_group(index, number);
    if (gpu->status.available && (by_state || gpu->status.held_units))
        join_group(index, number,
                   &(struct gpu_group_key){
                       .held_units = gpu->status.held_units,
                       .type = cluster->nodes[cluster->node_of_gpu[number]].status.type,
                       .available = gpu->status.available,
                       .share_room = gpu->status.share_room,
                       .state = by_state ? gpu->status.state : 0,
                       .spare = by_state ? gpu->spare : 0});
}

void gpu_index_catch_up(struct gpu_index *index)
{
    change_log_catch_up(&index->cluster->changed_gpus, &index->seen, refresh_gpu, index);
}

static inline bool node_takes(const struct mig_context *context, const struct mig_pod *pod,
                              uint32_t node, bool busy_only)
{
    return context_fits(context, pod, node) &&
           (!busy_only ||
            fit_several_devices(context->cluster, pod->request, node, context->distinct, true));
}

/* The group's lowest GPU below `limit` on a node that fits; else `limit`. */
static uint32_t first_fitting(struct gpu_index *index, const struct group *group,
                              const struct mig_context *context, const struct mig_pod *pod,
                              bool busy_only, uint32_t limit)
{
    uint32_t unfit_node = MIG_NO_NODE;

    for (size_t summary = 0; summary < index->summary_words; summary++) {
        FOR_EACH_BIT(word, group->members[index->member_words + summary]) {
            FOR_EACH_BIT(bit, group->members[summary * 64 + word]) {
                uint32_t gpu = (uint32_t)((summary * 64 + word) * 64 + bit);
                uint32_t node = index->cluster->node_of_gpu[gpu];

                if (gpu >= limit)
                    return limit;
                if (pod->request->detailed &&
                    !mig_gpu_serves(index->cluster, pod->request, node,
                                    gpu - index->cluster->nodes[node].status.first_gpu, 0))
                    continue;
                if (node != unfit_node && node_takes(context, pod, node, busy_only))
                    return gpu;
                index->passed_over += node != unfit_node;
                unfit_node = node;
            }
        }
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

/* Without `cost`, the fullest GPU is the cheapest. */
static uint32_t cheapest_of_few(const struct gpu_index *index, const struct mig_context *context,
                                const struct mig_pod *pod, bool busy_only, gpu_cost_f *cost,
                                const void *data)
{
    const struct mig_cluster *cluster = index->cluster;
    struct few_nodes few = pod->request->few;
    uint32_t best = MIG_NO_NODE;
    int64_t lowest = 0;

    for (const uint32_t *node = few.nodes; node < few.nodes + few.count; node++) {
        const struct mig_node_status *status = &cluster->nodes[*node].status;
        struct need need = request_need(pod->request, status->type, 0);

        if (!node_takes(context, pod, *node, busy_only))
            continue;
        for (uint32_t i = 0; i < status->gpu_count; i++) {
            uint32_t group = index->group_of_gpu[status->first_gpu + i];
            const struct gpu_group_key *key = group == NO_GROUP ? NULL : &index->groups[group].key;

            if (!key || !can_supply(key, need) ||
                (pod->request->detailed && !mig_gpu_serves(cluster, pod->request, *node, i, 0)))
                continue;

            int64_t price = cost ? cost(data, key, need) : -key->held_units;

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
        return cheapest_of_few(index, context, pod, false, cost, data);
    for (uint32_t i = 0; i < index->used; i++) {
        const struct group *group = &index->groups[index->order[i]];
        struct need need = request_need(pod->request, group->key.type, 0);

        if (!can_supply(&group->key, need))
            continue;

        int64_t price = cost(data, &group->key, need);
        uint32_t gpu = price > lowest ? NO_GPU
                                      : first_fitting(index, group, context, pod, false,
                                                      price < lowest ? NO_GPU : best);

        if (gpu != NO_GPU) {
            lowest = price;
            best = gpu;
        }
    }
    return node_of(index, best);
}

static size_t list_of_few(const struct gpu_index *index, const struct group *group,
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

static size_t list_fitting(const struct gpu_index *index, const struct group *group,
                           const struct mig_context *context, const struct mig_pod *pod,
                           uint32_t *gpus, size_t most)
{
    size_t count = 0;

    if (pod->request->few.nodes)
        return list_of_few(index, group, context, pod, gpus, most);
    for (size_t summary = 0; summary < index->summary_words; summary++) {
        FOR_EACH_BIT(word, group->members[index->member_words + summary]) {
            FOR_EACH_BIT(bit, group->members[summary * 64 + word]) {
                gpus[count] = (uint32_t)((summary * 64 + word) * 64 + bit);
                if (context_fits(context, pod, index->cluster->node_of_gpu[gpus[count]]) &&
                    ++count == most)
                    return count;
            }
        }
    }
    return count;
}

static struct offer *first_cheapest(struct offer *offers, size_t count)
{
    int64_t lowest = offers->cost;
    size_t best = 0;

    for (size_t i = 1; i < count; i++) {
        best = offers[i].cost < lowest ? i : best;
        lowest = offers[i].cost < lowest ? offers[i].cost : lowest;
    }
    return &offers[best];
}

size_t gpu_index_shortlist(struct gpu_index *index, struct mig_context *context,
                           const struct mig_pod *pod, gpu_cost_f *cost, const void *data,
                           size_t per_group, uint32_t *gpus, size_t most)
{
    size_t offer_count = 0;
    size_t count = 0;

    gpu_index_catch_up(index);
    for (uint32_t i = 0; i < index->used; i++) {
        const struct group *group = &index->groups[index->order[i]];
        struct need need = request_need(pod->request, group->key.type, 0);

        if (can_supply(&group->key, need))
            index->offers[offer_count++] = (struct offer){cost(data, &group->key, need), group};
    }
    while (offer_count && count < most) {
        struct offer *cheapest = first_cheapest(index->offers, offer_count);
        size_t wanted = !cheapest->group->key.held_units ? 1
                        : per_group < most - count       ? per_group
                                                         : most - count;

        count += list_fitting(index, cheapest->group, context, pod, gpus + count, wanted);
        *cheapest = index->offers[--offer_count];
    }
    return count;
}

static int64_t most_held_on(const struct mig_cluster *cluster, const struct mig_request *request,
                            uint32_t node)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;
    struct need need = request_need(request, status->type, 0);
    const struct gpu *gpus = gpus_of_node(cluster, node);
    int64_t most = 0;

    for (uint32_t i = 0; status->available & need.profiles && i < status->gpu_count; i++) {
        bool serves = request->detailed ? fit_gpu_serves(cluster, request, node, i, 0)
                                        : ((gpus[i].status.available & need.profiles) != 0) &
                                              (gpus[i].status.share_room >= need.share);
        int64_t held = gpus[i].status.held_units * serves;

        most = held > most ? held : most;
    }
    return most;
}

/* When CPU or memory runs out first, the nodes that still have it are fewer than those that the
 * groups lead to. Returns false if they are more than `most_nodes`. */
static bool fullest_with_headroom(const struct mig_context *context, const struct mig_pod *pod,
                                  bool busy_only, uint32_t most_nodes, uint32_t *best)
{
    const struct mig_cluster *cluster = context->cluster;
    int64_t most_held = 0;

    *best = MIG_NO_NODE;
    for (size_t word = 0; word < cluster->node_words; word++) {
        FOR_EACH_BIT(bit, fit_headroom(cluster, pod, word, cluster->busy_nodes[word])) {
            uint32_t node = (uint32_t)(word * 64 + bit);
            int64_t held = most_held_on(cluster, pod->request, node);

            if (!most_nodes--)
                return false;
            if (held > most_held && node_takes(context, pod, node, busy_only)) {
                most_held = held;
                *best = node;
            }
        }
    }
    return true;
}

uint32_t gpu_index_fullest(struct gpu_index *index, struct mig_context *context,
                           const struct mig_pod *pod, bool busy_only)
{
    uint32_t wanted_anywhere = pod->request->profiles_anywhere[0];
    int64_t most_held = 0;
    uint32_t best = NO_GPU;
    uint32_t node = MIG_NO_NODE;

    if (index->passed_over >= MANY_NODES && !pod->request->few.nodes &&
        fullest_with_headroom(context, pod, busy_only, index->passed_over, &node))
        return node;
    index->passed_over = 0;
    gpu_index_catch_up(index);
    if (pod->request->few.nodes)
        return cheapest_of_few(index, context, pod, busy_only, NULL, NULL);
    for (uint32_t i = 0; i < index->used; i++) {
        const struct group *group = &index->groups[index->order[i]];
        const struct gpu_group_key *gpu = &group->key;

        if (gpu->held_units < most_held)
            break;
        if (!(gpu->available & wanted_anywhere) ||
            !can_supply(gpu, request_need(pod->request, gpu->type, 0)))
            continue;
        best = first_fitting(index, group, context, pod, busy_only, best);
        most_held = best == NO_GPU ? 0 : gpu->held_units;
    }
    return node_of(index, best);
}
