#include "sim/causes/request_supply.h"

#include "migpolicy/health.h"
#include "migpolicy/supply.h"
#include "policies/support/bits.h"
#include "sim/figures/fragmentation.h"

/* What is summed over the nodes. Three more follow for each want. */
enum {
    WITH_DEVICES,
    BY_SIZE,
    FREE_UNITS,
    FIRST_WANT
};

/* How many pods a node has the devices and slots for. */
struct offer {
    int64_t cpu_milli;
    int64_t memory_bytes;
    uint32_t now;
    uint32_t but_for_obstacle;
    uint32_t elsewhere;
    enum cause obstacle;
};

struct request_supply {
    struct compiled *compiled;
    struct mig_pod pod;
    const struct mig_request_spec *spec;
    const struct slice_totals *slice_totals;
    struct slice_key *keys; /* By type; NULL if the slice_totals are of no use to the request. */
    uint32_t key_count;
    uint64_t *looked_at; /* The nodes that have an offer and amounts here. */
    uint32_t obstructed_offers;
    uint64_t seen;
    int64_t units; /* The weight of one pod's devices. */
    struct offer *offers;
    /* An offer that is large enough for every lone pod is counted once for all of them. The others
     * are tight, unless they are too small for any. */
    struct asker smallest;
    struct asker largest;
    GPtrArray *askers[2]; /* Lone pods, and parts of gangs. */
    uint32_t tight_offers;
    bool is_settled;
    enum cause common_cause;
    int64_t nodes_with[FREE_UNITS]; /* Those whose amounts before FREE_UNITS are not 0. */
    size_t width;
    int64_t *amounts; /* [node][width] */
    int64_t totals[FIRST_WANT + 3 * MIG_MAX_WANTS];
};

static struct slice_key *find_keys(const struct mig_cluster *cluster, const struct mig_pod *pod)
{
    g_autofree struct slice_key *keys = g_new(struct slice_key, mig_type_count(cluster));
    bool usable = !pod->bound;

    for (uint32_t type = 0; usable && type < mig_type_count(cluster); type++)
        usable = slice_key(cluster, pod->request, type, &keys[type]);
    for (uint32_t node = 0; usable && node < mig_node_count(cluster); node++)
        usable = mig_request_permits(pod->request, node);
    return usable ? g_steal_pointer(&keys) : NULL;
}

struct request_supply *request_supply_create(struct compiled *compiled, const struct mig_pod *pod,
                                             const struct slice_totals *slice_totals)
{
    struct request_supply *outlook = g_new(struct request_supply, 1);
    size_t nodes = mig_node_count(compiled->cluster);
    size_t width = FIRST_WANT + 3 * mig_request_spec(pod->request)->want_count;

    *outlook = (struct request_supply){
        .compiled = compiled,
        .pod = *pod,
        .spec = mig_request_spec(pod->request),
        .slice_totals = slice_totals,
        .keys = find_keys(compiled->cluster, pod),
        .looked_at = g_new0(uint64_t, bitset_words(nodes)),
        .seen = NEVER_CAUGHT_UP,
        .units = mig_request_units(compiled->cluster, pod->request),
        .smallest = {.cpu_milli = INT64_MAX, .memory_bytes = INT64_MAX, .together = 1},
        .largest = {.together = 1},
        .askers = {g_ptr_array_new(), g_ptr_array_new()},
        .offers = g_new0(struct offer, nodes),
        .width = width,
        .amounts = g_new0(int64_t, nodes * width)};
    outlook->key_count = outlook->keys ? mig_type_count(compiled->cluster) : 0;
    for (const struct compiled_shape *shape = compiled->shapes;
         shape < compiled->shapes + compiled->shape_count; shape++) {
        if (shape->pod.request != pod->request)
            continue;
        outlook->smallest.cpu_milli = MIN(outlook->smallest.cpu_milli, shape->pod.cpu_milli);
        outlook->smallest.memory_bytes =
            MIN(outlook->smallest.memory_bytes, shape->pod.memory_bytes);
        outlook->largest.cpu_milli = MAX(outlook->largest.cpu_milli, shape->pod.cpu_milli);
        outlook->largest.memory_bytes = MAX(outlook->largest.memory_bytes, shape->pod.memory_bytes);
    }
    return outlook;
}

void request_supply_destroy(struct request_supply *outlook)
{
    if (!outlook)
        return;
    g_ptr_array_unref(outlook->askers[0]);
    g_ptr_array_unref(outlook->askers[1]);
    g_free(outlook->keys);
    g_free(outlook->looked_at);
    g_free(outlook->offers);
    g_free(outlook->amounts);
    g_free(outlook);
}

static bool is_enough_for(const struct offer *offer, const struct asker *asker)
{
    return (offer->now | offer->but_for_obstacle | offer->elsewhere) &&
           asker->cpu_milli <= offer->cpu_milli && asker->memory_bytes <= offer->memory_bytes;
}

static bool is_tight(const struct request_supply *outlook, const struct offer *offer)
{
    return is_enough_for(offer, &outlook->smallest) && !is_enough_for(offer, &outlook->largest);
}

static void count_offer(struct asker *asker, const struct offer *offer, int64_t sign)
{
    int64_t most = asker->on_own_nodes ? 1 : asker->together;

    if (!is_enough_for(offer, asker))
        return;
    if (most > 1 && asker->cpu_milli)
        most = MIN(most, offer->cpu_milli / asker->cpu_milli);
    if (most > 1 && asker->memory_bytes)
        most = MIN(most, offer->memory_bytes / asker->memory_bytes);
    asker->fit_now += sign * MIN(most, offer->now);
    asker->fit_elsewhere += sign * MIN(most, offer->elsewhere);
    if (offer->but_for_obstacle)
        asker->fit_but_for[offer->obstacle] +=
            sign * (MIN(most, offer->but_for_obstacle) - MIN(most, offer->now));
}

static inline void count_for_askers(struct request_supply *outlook, const struct offer *offer,
                                    int sign)
{
    if (!is_enough_for(offer, &outlook->smallest))
        return;

    bool tight = is_tight(outlook, offer);

    outlook->obstructed_offers += offer->but_for_obstacle ? (uint32_t)sign : 0;
    outlook->tight_offers += tight ? (uint32_t)sign : 0;
    count_offer(&outlook->largest, offer, sign);
    for (size_t list = !tight; list < 2; list++)
        for (guint i = 0; i < outlook->askers[list]->len; i++)
            count_offer(outlook->askers[list]->pdata[i], offer, sign);
}

/* False if the node is of no use now, and then `supply` is not to be counted. */
static bool look_at(const struct request_supply *outlook, uint32_t node, struct offer *offer,
                    struct mig_supply *supply)
{
    const struct mig_cluster *cluster = outlook->compiled->cluster;
    const struct mig_request *request = outlook->pod.request;
    const struct mig_node_status *status = mig_node_status(cluster, node);

    *offer = (struct offer){status->cpu_free_milli, status->memory_free_bytes,
                            .obstacle = outlook->slice_totals->obstacles[node]};
    if (!mig_request_permits(request, node) || (outlook->pod.bound && outlook->pod.node != node)) {
        if (mig_node_service(cluster, node) == MIG_IN_SERVICE) {
            mig_node_supply(cluster, compiled_unconstrained(outlook->compiled, request), node,
                            supply);
            offer->elsewhere = MIN(supply->pods, supply->room);
        }
        return false;
    }
    mig_node_supply(cluster, request, node, supply);
    if (offer->obstacle != NO_CAUSE)
        offer->but_for_obstacle = MIN(supply->pods_if_repaired, supply->room);
    if (!mig_request_allows(request, node))
        return false;
    offer->now = MIN(supply->pods, supply->room);
    return true;
}

static void set_amount(struct request_supply *outlook, int64_t *amounts, size_t at, int64_t amount)
{
    if (at < FREE_UNITS)
        outlook->nodes_with[at] += (amount > 0) - (amounts[at] > 0);
    outlook->totals[at] += amount - amounts[at];
    amounts[at] = amount;
}

__attribute__((noinline)) static void recount_node(struct request_supply *outlook, uint32_t node,
                                                   bool is_in_totals, bool needs_look)
{
    int64_t *amounts = &outlook->amounts[node * outlook->width];
    struct offer *offer = &outlook->offers[node];
    struct mig_supply supply;

    if (bitset_has(outlook->looked_at, node) != needs_look)
        bitset_flip(outlook->looked_at, node);
    count_for_askers(outlook, offer, -1);
    *offer = (struct offer){0};

    bool serves = needs_look && look_at(outlook, node, offer, &supply);
    bool counts = serves && !is_in_totals;

    count_for_askers(outlook, offer, 1);
    set_amount(outlook, amounts, WITH_DEVICES, serves ? supply.pods : 0);
    set_amount(outlook, amounts, BY_SIZE, serves ? supply.pods_by_size : 0);
    set_amount(outlook, amounts, FREE_UNITS, counts ? supply.free_units : 0);
    for (size_t want = 0, at = FIRST_WANT; at < outlook->width; want++) {
        set_amount(outlook, amounts, at++, counts ? supply.wants[want].by_memory : 0);
        set_amount(outlook, amounts, at++, counts ? supply.wants[want].by_compute : 0);
        set_amount(outlook, amounts, at++, counts ? supply.wants[want].as_other_profiles : 0);
    }
}

/* While pods wait, nearly every node is too full to need more than its counts. */
static inline void refresh_node(void *data, uint32_t node)
{
    struct request_supply *outlook = data;
    const struct counted_slices *own = &outlook->slice_totals->nodes[node];
    bool is_in_totals = outlook->keys && own->is_plain;
    unsigned slot = is_in_totals ? outlook->keys[own->type].slot : NO_SLOT;
    bool needs_look = !is_in_totals ||
                      (slot != NO_SLOT && own->counts.by_size[slot] >= outlook->spec->wants->count);

    if (needs_look || bitset_has(outlook->looked_at, node))
        recount_node(outlook, node, is_in_totals, needs_look);
}

void request_supply_catch_up(struct request_supply *outlook, const struct change_log *changes)
{
    const struct change_log *log = outlook->keys ? &outlook->slice_totals->notable : changes;

    outlook->is_settled = false;
    if (outlook->seen != log->count)
        change_log_catch_up(log, &outlook->seen, refresh_node, outlook);
}

void request_supply_add(struct request_supply *outlook, struct asker *asker)
{
    bool is_lone = asker->together == 1;
    GPtrArray *list = outlook->askers[!is_lone];

    *asker = (struct asker){asker->cpu_milli, asker->memory_bytes, asker->together,
                            asker->on_own_nodes, .position = list->len};
    g_ptr_array_add(list, asker);
    for (uint32_t node = 0;
         (!is_lone || outlook->tight_offers) && node < mig_node_count(outlook->compiled->cluster);
         node++)
        if (!is_lone || is_tight(outlook, &outlook->offers[node]))
            count_offer(asker, &outlook->offers[node], 1);
}

void request_supply_remove(struct request_supply *outlook, struct asker *asker)
{
    GPtrArray *list = outlook->askers[asker->together > 1];

    ((struct asker *)list->pdata[list->len - 1])->position = asker->position;
    g_ptr_array_remove_index_fast(list, asker->position);
}

/* What the slice_totals add to the totals of the first want, and to the free units. */
static inline int64_t add_slice_totals(const struct request_supply *outlook,
                                       struct mig_want_supply *supply)
{
    int64_t free_units = 0;

    for (uint32_t type = 0; type < outlook->key_count; type++) {
        const struct slice_key *key = &outlook->keys[type];
        const struct slice_sum *sum = &outlook->slice_totals->sums[type];

        if (key->slot == NO_SLOT)
            continue;

        int64_t spare = sum->spare[key->slot];

        free_units += sum->slices[FREE_IN_ALL] * key->slice_units;
        supply->by_memory +=
            spare * MIG_GPU_UNITS + sum->slices[UNCUT_MEMORY] * key->per_memory_slice;
        supply->by_compute +=
            spare * MIG_GPU_UNITS + sum->slices[UNCUT_COMPUTE] * key->per_compute_slice;
        supply->as_other_profiles +=
            (sum->slices[FREE_IN_LAYOUTS] - spare * key->width) * key->per_memory_slice;
    }
    return free_units;
}

/* NO_CAUSE if too little is free in all. */
static inline enum cause cause_by_amounts(const struct request_supply *outlook, int64_t pods)
{
    const int64_t *sums = &outlook->totals[FIRST_WANT];
    int64_t free_units = outlook->totals[FREE_UNITS];
    enum cause cause = outlook->spec->want_count ? CAUSE_FRAGMENTATION : NO_CAUSE;

    for (size_t want = 0; want < outlook->spec->want_count; want++, sums += 3) {
        struct mig_want_supply supply = {sums[0], sums[1], sums[2]};
        wide_t wanted = (wide_t)pods * mig_want_amount(&outlook->spec->wants[want]);

        free_units += add_slice_totals(outlook, &supply);
        if (MIN(supply.by_memory, supply.by_compute) + supply.as_other_profiles < wanted)
            return NO_CAUSE;
        if (MIN(supply.by_memory, supply.by_compute) < wanted)
            cause = CAUSE_LAYOUT;
    }
    return free_units >= (wide_t)pods * outlook->units ? cause : NO_CAUSE;
}

static enum cause cause_by_obstacles(const struct asker *asker)
{
    int64_t would_fit = asker->fit_now;

    for (enum cause obstacle = FIRST_OBSTACLE; obstacle < OBSTACLES; obstacle++)
        if (asker->fit_now + asker->fit_but_for[obstacle] >= asker->together)
            return obstacle;
    for (enum cause obstacle = OBSTACLES;
         obstacle-- > FIRST_OBSTACLE;) /* A gang may need several gone. */
        if ((would_fit += asker->fit_but_for[obstacle]) >= asker->together)
            return obstacle;
    return NO_CAUSE;
}

static inline enum cause cause_by_counts(const struct request_supply *outlook,
                                         const struct asker *asker)
{
    const int64_t *pods = asker->on_own_nodes ? outlook->nodes_with : outlook->totals;
    int64_t wanted = asker->together;
    enum cause cause = NO_CAUSE;

    if (asker->fit_now >= wanted)
        return CAUSE_QUEUE;
    if (outlook->obstructed_offers && (cause = cause_by_obstacles(asker)) != NO_CAUSE)
        return cause;
    if (pods[WITH_DEVICES] >= wanted)
        return CAUSE_CPU_MEMORY;
    if (pods[BY_SIZE] >= wanted)
        return CAUSE_GEOMETRY;
    if ((cause = cause_by_amounts(outlook, wanted)) != NO_CAUSE)
        return cause;
    return asker->fit_now + asker->fit_elsewhere >= wanted ? CAUSE_CONSTRAINTS : CAUSE_CAPACITY;
}

enum cause request_supply_common_cause(struct request_supply *outlook)
{
    if (!outlook->is_settled)
        outlook->common_cause = cause_by_counts(outlook, &outlook->largest);
    outlook->is_settled = true;
    return outlook->tight_offers && outlook->common_cause != CAUSE_QUEUE ? NO_CAUSE
                                                                         : outlook->common_cause;
}

enum cause request_supply_cause(struct request_supply *outlook, const struct asker *asker)
{
    int64_t own_offers = asker->fit_elsewhere;

    if (asker->together > 1)
        return cause_by_counts(outlook, asker);
    if (request_supply_common_cause(outlook) == CAUSE_QUEUE || asker->fit_now)
        return CAUSE_QUEUE;
    for (enum cause obstacle = FIRST_OBSTACLE; obstacle < OBSTACLES; obstacle++)
        own_offers += asker->fit_but_for[obstacle];
    /* The order of the causes is that of their testing. */
    return own_offers ? MIN(outlook->common_cause, cause_by_counts(outlook, asker))
                      : outlook->common_cause;
}

int64_t request_supply_free_units(const struct request_supply *outlook)
{
    return outlook->totals[FREE_UNITS] + add_slice_totals(outlook, &(struct mig_want_supply){0});
}
