#include "policies/index/busy_gpus.h"

#define MANY_NODES 16
/* Most groups that empty will soon fill again, so they stay until they outnumber the others. */
#define SPARE_GROUPS 64

struct group {
    int64_t held_units;
    uint32_t type;
    uint32_t available;
    uint32_t share_room;
    uint32_t size;
    uint32_t place;     /* In the order. */
    struct group *next; /* In its bucket, or among the unused. */
    uint64_t members[];
};

/* Sets of 64 places in the order of the groups. */
struct places {
    uint64_t filled;
    uint64_t offering[PROFILE_SLOTS];
    uint32_t offered[64]; /* The same by place, as a mask of profiles. */
};

struct busy_gpus {
    const struct mig_cluster *cluster;
    struct pool *pool;
    uint64_t seen;
    struct gpu_set_size set_size;
    struct group **order; /* From the fullest down. */
    struct places *places;
    uint32_t count;
    uint32_t next_sweep; /* At so many groups. */
    struct group **group_of_gpu;
    struct group **buckets;
    unsigned hash_shift;
    struct group *unused;
    uint32_t passed_over; /* Nodes that did not fit, in the last search of the groups. */
};

struct busy_gpus *busy_gpus_create(struct mig_context *context)
{
    const struct mig_cluster *cluster = context->cluster;
    struct pool *pool = &context->pool;
    struct busy_gpus *index = POOL_NEW(pool, struct busy_gpus, 1);
    size_t most_groups = 2 * (size_t)cluster->gpu_count + SPARE_GROUPS;
    unsigned hash_shift = (unsigned)__builtin_clzll(most_groups);

    if (!index)
        return NULL;
    *index = (struct busy_gpus){.cluster = cluster,
                                .pool = pool,
                                .seen = NEVER_CAUGHT_UP,
                                .set_size = gpu_set_size(cluster->gpu_count),
                                .order = POOL_NEW(pool, struct group *, most_groups),
                                .places = POOL_NEW(pool, struct places, bitset_words(most_groups)),
                                .next_sweep = SPARE_GROUPS,
                                .group_of_gpu = POOL_NEW(pool, struct group *, cluster->gpu_count),
                                .buckets =
                                    POOL_NEW(pool, struct group *, (UINT64_MAX >> hash_shift) + 1),
                                .hash_shift = hash_shift};
    return pool->failed ? NULL : index;
}

static struct group **bucket_of(const struct busy_gpus *index, int64_t held_units,
                                uint32_t available, uint32_t type)
{
    uint64_t mixed = (uint64_t)held_units + ((uint64_t)available << 32) + type;

    return &index->buckets[mixed * GOLDEN_GAMMA >> index->hash_shift];
}

static inline void mark_filled(struct busy_gpus *index, const struct group *group)
{
    bitset_set(&index->places[group->place / 64].filled, group->place % 64, group->size != 0);
}

static void put(struct busy_gpus *index, struct group *group, uint32_t place)
{
    struct places *places = &index->places[place / 64];

    index->order[group->place = place] = group;
    FOR_EACH_BIT(profile, places->offered[place % 64] ^ group->available)
        bitset_flip(&places->offering[profile], place % 64);
    places->offered[place % 64] = group->available;
    mark_filled(index, group);
}

static void drop_empty_groups(struct busy_gpus *index)
{
    uint32_t kept = 0;

    for (uint32_t place = 0; place < index->count; place++) {
        struct group *group = index->order[place];
        struct group **link = bucket_of(index, group->held_units, group->available, group->type);

        bitset_set(&index->places[place / 64].filled, place % 64, false);
        if (group->size) {
            put(index, group, kept++);
            continue;
        }
        while (*link != group)
            link = &(*link)->next;
        *link = group->next;
        group->next = index->unused;
        index->unused = group;
    }
    index->count = kept;
    index->next_sweep = 2 * kept + SPARE_GROUPS;
}

/* NULL if there is no memory. */
__attribute__((noinline)) static struct group *
add_group(struct busy_gpus *index, const struct mig_gpu_status *gpu, uint32_t type)
{
    size_t words = index->set_size.member_words + index->set_size.summary_words;

    if (index->count == index->next_sweep)
        drop_empty_groups(index);

    struct group *group =
        index->unused ? index->unused
                      : pool_calloc(index->pool, 1, sizeof *group + words * sizeof(uint64_t));
    struct group **bucket = bucket_of(index, gpu->held_units, gpu->available, type);

    if (!group)
        return NULL;
    index->unused = group->next;
    *group =
        (struct group){gpu->held_units, type, gpu->available, gpu->share_room, .next = *bucket};
    *bucket = group;

    uint32_t place = index->count++;

    for (; place && index->order[place - 1]->held_units < group->held_units; place--)
        put(index, index->order[place - 1], place);
    put(index, group, place);
    return group;
}

static inline struct group *find_group(struct busy_gpus *index, const struct mig_gpu_status *gpu,
                                       uint32_t type)
{
    struct group *group = *bucket_of(index, gpu->held_units, gpu->available, type);

    while (group && (group->held_units != gpu->held_units || group->available != gpu->available ||
                     group->type != type || group->share_room != gpu->share_room))
        group = group->next;
    return group ? group : add_group(index, gpu, type);
}

static inline void refresh_gpu(void *data, uint32_t number)
{
    struct busy_gpus *index = data;
    const struct mig_cluster *cluster = index->cluster;
    const struct mig_gpu_status *gpu = &cluster->gpus[number].status;
    struct group *group = index->group_of_gpu[number];

    if (group) {
        gpu_set_flip(group->members, index->set_size, number);
        group->size--;
        mark_filled(index, group);
    }
    group = gpu->available && gpu->held_units
                ? find_group(index, gpu, cluster->nodes[cluster->node_of_gpu[number]].status.type)
                : NULL;
    index->group_of_gpu[number] = group;
    if (group) {
        gpu_set_flip(group->members, index->set_size, number);
        group->size++;
        mark_filled(index, group);
    }
}

struct search {
    const struct mig_context *context;
    const struct mig_pod *pod;
    bool busy_only;
    uint32_t best;
    int64_t most_held;
};

static inline bool node_takes(const struct search *search, uint32_t node)
{
    const struct mig_context *context = search->context;

    return context_fits(context, search->pod, node) &&
           (!search->busy_only || fit_several_devices(context->cluster, search->pod->request, node,
                                                      context->distinct, true));
}

static void search_node(struct search *search, uint32_t node)
{
    const struct mig_cluster *cluster = search->context->cluster;
    const struct mig_request *request = search->pod->request;
    const struct mig_node_status *status = &cluster->nodes[node].status;
    struct need need = request_need(request, status->type, 0);
    const struct gpu *gpus = gpus_of_node(cluster, node);
    int64_t most = 0;
    uint32_t fullest = 0;

    for (uint32_t i = 0; status->available & need.profiles && i < status->gpu_count; i++) {
        bool serves = request->detailed ? fit_gpu_serves(cluster, request, node, i, 0)
                                        : ((gpus[i].status.available & need.profiles) != 0) &
                                              (gpus[i].status.share_room >= need.share);
        int64_t held = gpus[i].status.held_units * serves;

        fullest = held > most ? i : fullest;
        most = held > most ? held : most;
    }
    if (most > search->most_held && node_takes(search, node)) {
        search->most_held = most;
        search->best = status->first_gpu + fullest;
    }
}

/* When CPU or memory runs out first, the nodes that still have it are fewer than those that the
 * groups lead to. Returns false if they are more than `most_nodes`. */
static bool search_by_headroom(struct search *search, uint32_t most_nodes)
{
    const struct mig_cluster *cluster = search->context->cluster;
    const uint64_t *busy = node_filters_now(cluster->filters)->busy;

    for (size_t word = 0; word < cluster->node_words; word++) {
        FOR_EACH_BIT(bit, fit_headroom(cluster, search->pod, word, busy[word])) {
            if (!most_nodes--)
                return false;
            search_node(search, (uint32_t)(word * 64 + bit));
        }
    }
    return true;
}

static inline void search_group(struct busy_gpus *index, const struct group *group,
                                struct search *search)
{
    const struct mig_cluster *cluster = index->cluster;
    const struct mig_request *request = search->pod->request;
    uint32_t unfit_node = MIG_NO_NODE;

    FOR_EACH_GPU_IN(gpu, group->members, index->set_size) {
        uint32_t node = cluster->node_of_gpu[gpu];

        if (gpu >= search->best)
            return;
        if (node == unfit_node ||
            (request->detailed && !mig_gpu_serves(cluster, request, node,
                                                  gpu - cluster->nodes[node].status.first_gpu, 0)))
            continue;
        if (node_takes(search, node)) {
            search->best = gpu;
            search->most_held = group->held_units;
            return;
        }
        index->passed_over++;
        unfit_node = node;
    }
}

static uint32_t search_groups(struct busy_gpus *index, struct search search)
{
    const struct mig_request *request = search.pod->request;

    index->passed_over = 0;
    change_log_catch_up(&index->cluster->changed_gpus, &index->seen, refresh_gpu, index);
    for (uint32_t first = 0; first < index->count; first += 64) {
        const struct places *places = &index->places[first / 64];
        uint64_t offering = 0;

        FOR_EACH_BIT(profile, request->profiles_anywhere[0])
            offering |= places->offering[profile];
        FOR_EACH_BIT(bit, offering & places->filled) {
            const struct group *group = index->order[first + bit];
            struct need need = request_need(request, group->type, 0);

            if (group->held_units < search.most_held)
                return search.best;
            if (group->available & need.profiles && group->share_room >= need.share)
                search_group(index, group, &search);
        }
    }
    return search.best;
}

uint32_t busy_gpus_fullest(struct busy_gpus *index, const struct mig_context *context,
                           const struct mig_pod *pod, bool busy_only)
{
    struct search search = {context, pod, busy_only, NO_GPU, 0};
    struct few_nodes few = pod->request->few;

    for (uint32_t i = 0; i < few.count; i++)
        search_node(&search, few.nodes[i]);
    if (few.nodes ||
        (index->passed_over >= MANY_NODES && search_by_headroom(&search, index->passed_over)))
        return search.best;
    return search_groups(index, (struct search){context, pod, busy_only, NO_GPU, 0});
}
