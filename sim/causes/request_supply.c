#include "sim/causes/request_supply.h"

#include "migpolicy/health.h"
#include "migpolicy/supply.h"
#include "policies/support/bits.h"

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
    struct slice_key *keys; /* By type; NULL if the slice totals are of no use to the request. */
    uint32_t key_count;
    uint64_t *looked_at; /* The nodes that have an offer and amounts here. */
    uint32_t obstructed_offers;
    uint64_t seen;
    int64_t units; /* The weight of one pod's devices. */
    struct offer *offers;
    /* An offer that is large enough for every lone pod is counted once for all of them. The others
     * are tight, unless they are too small for any. */
    struct demand smallest;
    struct demand largest;
    GPtrArray *demands[2]; /* Lone pods, and parts of gangs. */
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
    struct request_supply *supply = g_new(struct request_supply, 1);
    size_t nodes = mig_node_count(compiled->cluster);
    size_t width = FIRST_WANT + 3 * mig_request_spec(pod->request)->want_count;

    *supply = (struct request_supply){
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
        .demands = {g_ptr_array_new(), g_ptr_array_new()},
        .offers = g_new0(struct offer, nodes),
        .width = width,
        .amounts = g_new0(int64_t, nodes * width)};
    supply->key_count = supply->keys ? mig_type_count(compiled->cluster) : 0;
    for (const struct compiled_shape *shape = compiled->shapes;
         shape < compiled->shapes + compiled->shape_count; shape++) {
        if (!shape->pod.request || mig_request_base(shape->pod.request) != pod->request)
            continue;
        supply->smallest.cpu_milli = MIN(supply->smallest.cpu_milli, shape->pod.cpu_milli);
        supply->smallest.memory_bytes = MIN(supply->smallest.memory_bytes, shape->pod.memory_bytes);
        supply->largest.cpu_milli = MAX(supply->largest.cpu_milli, shape->pod.cpu_milli);
        supply->largest.memory_bytes = MAX(supply->largest.memory_bytes, shape->pod.memory_bytes);
    }
    return supply;
}

void request_supply_destroy(struct request_supply *supply)
{
    if (!supply)
        return;
    g_ptr_array_unref(supply->demands[0]);
    g_ptr_array_unref(supply->demands[1]);
    g_free(supply->keys);
    g_free(supply->looked_at);
    g_free(supply->offers);
    g_free(supply->amounts);
    g_free(supply);
}

static bool is_enough_for(const struct offer *offer, const struct demand *demand)
{
    return (offer->now | offer->but_for_obstacle | offer->elsewhere) &&
           demand->cpu_milli <= offer->cpu_milli && demand->memory_bytes <= offer->memory_bytes;
}

static bool is_tight(const struct request_supply *supply, const struct offer *offer)
{
    return is_enough_for(offer, &supply->smallest) && !is_enough_for(offer, &supply->largest);
}

static void count_offer(struct demand *demand, const struct offer *offer, int64_t sign)
{
    int64_t most = demand->on_own_nodes ? 1 : demand->together;

    if (!is_enough_for(offer, demand))
        return;
    if (most > 1 && demand->cpu_milli)
        most = MIN(most, offer->cpu_milli / demand->cpu_milli);
    if (most > 1 && demand->memory_bytes)
        most = MIN(most, offer->memory_bytes / demand->memory_bytes);
    demand->fit_now += sign * MIN(most, offer->now);
    demand->fit_elsewhere += sign * MIN(most, offer->elsewhere);
    if (offer->but_for_obstacle)
        demand->fit_but_for[offer->obstacle] +=
            sign * (MIN(most, offer->but_for_obstacle) - MIN(most, offer->now));
}

static inline void count_for_demands(struct request_supply *supply, const struct offer *offer,
                                     int sign)
{
    if (!is_enough_for(offer, &supply->smallest))
        return;

    bool tight = is_tight(supply, offer);

    supply->obstructed_offers += offer->but_for_obstacle ? (uint32_t)sign : 0;
    supply->tight_offers += tight ? (uint32_t)sign : 0;
    count_offer(&supply->largest, offer, sign);
    for (size_t list = !tight; list < 2; list++)
        for (guint i = 0; i < supply->demands[list]->len; i++)
            count_offer(supply->demands[list]->pdata[i], offer, sign);
}

/* False if the node is of no use now, and then `of_node` is not to be counted. */
static bool look_at(const struct request_supply *supply, uint32_t node, struct offer *offer,
                    struct mig_supply *of_node)
{
    const struct mig_cluster *cluster = supply->compiled->cluster;
    const struct mig_request *request = supply->pod.request;
    const struct mig_node_status *status = mig_node_status(cluster, node);

    *offer = (struct offer){status->cpu_free_milli, status->memory_free_bytes,
                            .obstacle = supply->slice_totals->records[node].obstacle};
    if (!mig_request_permits(request, node) || (supply->pod.bound && supply->pod.node != node)) {
        if (mig_node_service(cluster, node) == MIG_IN_SERVICE) {
            mig_node_supply(cluster, compiled_unconstrained(supply->compiled, request), node,
                            of_node);
            offer->elsewhere = MIN(of_node->pods, of_node->room);
        }
        return false;
    }
    mig_node_supply(cluster, request, node, of_node);
    if (offer->obstacle != NO_CAUSE)
        offer->but_for_obstacle = MIN(of_node->pods_if_repaired, of_node->room);
    if (!mig_request_allows(request, node))
        return false;
    offer->now = MIN(of_node->pods, of_node->room);
    return true;
}

static void set_amount(struct request_supply *supply, int64_t *amounts, size_t at, int64_t amount)
{
    if (at < FREE_UNITS)
        supply->nodes_with[at] += (amount > 0) - (amounts[at] > 0);
    supply->totals[at] += amount - amounts[at];
    amounts[at] = amount;
}

__attribute__((noinline)) static void recount_node(struct request_supply *supply, uint32_t node,
                                                   bool is_in_totals, bool needs_look)
{
    int64_t *amounts = &supply->amounts[node * supply->width];
    struct offer *offer = &supply->offers[node];
    struct mig_supply of_node;

    if (bitset_has(supply->looked_at, node) != needs_look)
        bitset_flip(supply->looked_at, node);
    count_for_demands(supply, offer, -1);
    *offer = (struct offer){0};

    bool serves = needs_look && look_at(supply, node, offer, &of_node);
    bool counts = serves && !is_in_totals;

    count_for_demands(supply, offer, 1);
    set_amount(supply, amounts, WITH_DEVICES, serves ? of_node.pods : 0);
    set_amount(supply, amounts, BY_SIZE, serves ? of_node.pods_by_size : 0);
    set_amount(supply, amounts, FREE_UNITS, counts ? of_node.free_units : 0);
    for (size_t want = 0, at = FIRST_WANT; at < supply->width; want++) {
        set_amount(supply, amounts, at++, counts ? of_node.wants[want].by_memory : 0);
        set_amount(supply, amounts, at++, counts ? of_node.wants[want].by_compute : 0);
        set_amount(supply, amounts, at++, counts ? of_node.wants[want].as_other_profiles : 0);
    }
}

/* While pods wait, nearly every node is too full to need more than its counts. */
static inline void refresh_node(void *data, uint32_t node)
{
    struct request_supply *supply = data;
    const struct counted_slices *own = &supply->slice_totals->nodes[node];
    bool is_in_totals = supply->keys && own->is_plain;
    unsigned slot = is_in_totals ? supply->keys[own->type].slot : NO_SLOT;
    bool needs_look = !is_in_totals ||
                      (slot != NO_SLOT && own->counts.by_size[slot] >= supply->spec->wants->count);

    if (needs_look || bitset_has(supply->looked_at, node))
        recount_node(supply, node, is_in_totals, needs_look);
}

void request_supply_catch_up(struct request_supply *supply, const struct change_log *changes)
{
    const struct change_log *log = supply->keys ? &supply->slice_totals->notable : changes;

    supply->is_settled = false;
    if (supply->seen != log->count)
        change_log_catch_up(log, &supply->seen, refresh_node, supply);
}

void request_supply_add(struct request_supply *supply, struct demand *demand)
{
    bool is_lone = demand->together == 1;
    GPtrArray *list = supply->demands[!is_lone];

    *demand = (struct demand){demand->cpu_milli, demand->memory_bytes, demand->together,
                              demand->on_own_nodes, .position = list->len};
    g_ptr_array_add(list, demand);
    for (uint32_t node = 0;
         (!is_lone || supply->tight_offers) && node < mig_node_count(supply->compiled->cluster);
         node++)
        if (!is_lone || is_tight(supply, &supply->offers[node]))
            count_offer(demand, &supply->offers[node], 1);
}

void request_supply_remove(struct request_supply *supply, struct demand *demand)
{
    GPtrArray *list = supply->demands[demand->together > 1];

    ((struct demand *)list->pdata[list->len - 1])->position = demand->position;
    g_ptr_array_remove_index_fast(list, demand->position);
}

/* What the slice totals add to the totals of the first want, and to the free units. */
static inline int64_t add_slice_totals(const struct request_supply *supply,
                                       struct mig_want_supply *total)
{
    int64_t free_units = 0;

    for (uint32_t type = 0; type < supply->key_count; type++) {
        const struct slice_key *key = &supply->keys[type];
        const struct slice_sum *sum = &supply->slice_totals->sums[type];

        if (key->slot == NO_SLOT)
            continue;

        int64_t spare = sum->spare[key->slot];

        free_units += sum->slices[FREE_IN_ALL] * key->slice_units;
        total->by_memory +=
            spare * MIG_GPU_UNITS + sum->slices[UNCUT_MEMORY] * key->per_memory_slice;
        total->by_compute +=
            spare * MIG_GPU_UNITS + sum->slices[UNCUT_COMPUTE] * key->per_compute_slice;
        total->as_other_profiles +=
            (sum->slices[FREE_IN_LAYOUTS] - spare * key->width) * key->per_memory_slice;
    }
    return free_units;
}

/* NO_CAUSE if too little is free in all. */
static inline enum cause cause_by_amounts(const struct request_supply *supply, int64_t pods)
{
    const int64_t *sums = &supply->totals[FIRST_WANT];
    int64_t free_units = supply->totals[FREE_UNITS];
    enum cause cause = supply->spec->want_count ? CAUSE_FRAGMENTATION : NO_CAUSE;

    for (size_t want = 0; want < supply->spec->want_count; want++, sums += 3) {
        struct mig_want_supply total = {sums[0], sums[1], sums[2]};
        wide_t wanted = (wide_t)pods * mig_want_amount(&supply->spec->wants[want]);

        free_units += add_slice_totals(supply, &total);
        if (MIN(total.by_memory, total.by_compute) + total.as_other_profiles < wanted)
            return NO_CAUSE;
        if (MIN(total.by_memory, total.by_compute) < wanted)
            cause = CAUSE_LAYOUT;
    }
    return free_units >= (wide_t)pods * supply->units ? cause : NO_CAUSE;
}

static enum cause cause_by_obstacles(const struct demand *demand)
{
    int64_t would_fit = demand->fit_now;

    for (enum cause obstacle = FIRST_OBSTACLE; obstacle < OBSTACLES; obstacle++)
        if (demand->fit_now + demand->fit_but_for[obstacle] >= demand->together)
            return obstacle;
    /* A gang may need several obstacles gone. */
    for (enum cause obstacle = OBSTACLES; obstacle-- > FIRST_OBSTACLE;)
        if ((would_fit += demand->fit_but_for[obstacle]) >= demand->together)
            return obstacle;
    return NO_CAUSE;
}

static inline enum cause cause_by_counts(const struct request_supply *supply,
                                         const struct demand *demand)
{
    const int64_t *pods = demand->on_own_nodes ? supply->nodes_with : supply->totals;
    int64_t wanted = demand->together;
    enum cause cause = NO_CAUSE;

    if (demand->fit_now >= wanted)
        return CAUSE_QUEUE;
    if (supply->obstructed_offers && (cause = cause_by_obstacles(demand)) != NO_CAUSE)
        return cause;
    if (pods[WITH_DEVICES] >= wanted)
        return CAUSE_CPU_MEMORY;
    if (pods[BY_SIZE] >= wanted)
        return CAUSE_GEOMETRY;
    if ((cause = cause_by_amounts(supply, wanted)) != NO_CAUSE)
        return cause;
    return demand->fit_now + demand->fit_elsewhere >= wanted ? CAUSE_CONSTRAINTS : CAUSE_CAPACITY;
}

enum cause request_supply_common_cause(struct request_supply *supply)
{
    if (!supply->is_settled)
        supply->common_cause = cause_by_counts(supply, &supply->largest);
    supply->is_settled = true;
    return supply->tight_offers && supply->common_cause != CAUSE_QUEUE ? NO_CAUSE
                                                                       : supply->common_cause;
}

enum cause request_supply_cause(struct request_supply *supply, const struct demand *demand)
{
    int64_t own_offers = demand->fit_elsewhere;

    if (demand->together > 1)
        return cause_by_counts(supply, demand);
    if (request_supply_common_cause(supply) == CAUSE_QUEUE || demand->fit_now)
        return CAUSE_QUEUE;
    for (enum cause obstacle = FIRST_OBSTACLE; obstacle < OBSTACLES; obstacle++)
        own_offers += demand->fit_but_for[obstacle];
    /* The order of the causes is that of their testing. */
    return own_offers ? MIN(supply->common_cause, cause_by_counts(supply, demand))
                      : supply->common_cause;
}

int64_t request_supply_free_units(const struct request_supply *supply)
{
    return supply->totals[FREE_UNITS] + add_slice_totals(supply, &(struct mig_want_supply){0});
}
