#include "sim/supply/request_supply.h"

#include <string.h>

#include "migpolicy/health.h"
#include "policies/support/bits.h"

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

static void build(struct request_supply *supply)
{
    const struct mig_cluster *cluster = supply->compiled->cluster;
    uint32_t nodes = supply->only.nodes ? supply->only.count : mig_node_count(cluster);
    size_t words = bitset_words(nodes);

    supply->seen = supply->notable_seen = NEVER_CAUGHT_UP;
    supply->node_count = nodes;
    supply->offers = g_new0(struct offer, nodes + (supply->only.nodes ? 1 : RECENT_OFFERS));
    supply->recent = supply->only.nodes ? NULL : supply->offers + nodes;
    supply->offering = g_new0(uint64_t, 3 * words);
    supply->looked_at = supply->offering + words;
    supply->put_off = supply->looked_at + words;
    supply->spec = mig_request_spec(supply->pod.request);
    supply->units = mig_request_units(cluster, supply->pod.request);
    supply->keys = supply->only.nodes ? NULL : find_keys(cluster, &supply->pod);
    supply->key_count = supply->keys ? mig_type_count(cluster) : 0;
    supply->width = FIRST_WANT + 3 * supply->spec->want_count;
    supply->amounts = g_new0(int64_t, nodes * supply->width);
}

void request_supply_clear(struct request_supply *supply)
{
    g_clear_pointer(&supply->offers, g_free);
    g_clear_pointer(&supply->offering, g_free);
    g_clear_pointer(&supply->keys, g_free);
    g_clear_pointer(&supply->amounts, g_free);
    supply->offer_changes += RECENT_OFFERS + 1; /* So every demand counts anew. */
    supply->put_off_count = supply->obstructed_offers = 0;
    memset(supply->nodes_with, 0, sizeof supply->nodes_with);
    memset(supply->totals, 0, sizeof supply->totals);
}

static uint32_t node_at(const struct request_supply *supply, uint32_t place)
{
    return supply->only.nodes ? supply->only.nodes[place] : place;
}

static bool may_use(const struct request_supply *supply, uint32_t node)
{
    return (!supply->pod.bound || supply->pod.node == node) &&
           mig_request_permits(supply->pod.request, node);
}

static bool is_in_totals(const struct request_supply *supply, uint32_t node)
{
    return supply->keys && supply->slice_totals->nodes[node].is_plain;
}

static void set_amount(struct request_supply *supply, int64_t *amounts, size_t at, int64_t amount)
{
    if (at < FREE_UNITS)
        supply->nodes_with[at] += (amount > 0) - (amounts[at] > 0);
    supply->totals[at] += amount - amounts[at];
    amounts[at] = amount;
}

/* `of_node` is NULL if the node is to add nothing. */
static void set_amounts(struct request_supply *supply, uint32_t place,
                        const struct mig_supply *of_node)
{
    int64_t *amounts = &supply->amounts[place * supply->width];
    bool counts = of_node && !is_in_totals(supply, place);

    if (bitset_has(supply->looked_at, place) != (of_node != NULL))
        bitset_flip(supply->looked_at, place);
    else if (!of_node)
        return;
    set_amount(supply, amounts, WITH_DEVICES, of_node ? of_node->pods : 0);
    set_amount(supply, amounts, WITH_SLICES, of_node ? of_node->pods_by_size : 0);
    set_amount(supply, amounts, FREE_UNITS, counts ? of_node->free_units : 0);
    for (size_t want = 0, at = FIRST_WANT; at < supply->width; want++) {
        set_amount(supply, amounts, at++, counts ? of_node->wants[want].by_memory : 0);
        set_amount(supply, amounts, at++, counts ? of_node->wants[want].by_compute : 0);
        set_amount(supply, amounts, at++, counts ? of_node->wants[want].as_other_profiles : 0);
    }
}

/* Count in the amounts of a node that the request may use, and fill in the numbers of its offer. */
static void look_at(struct request_supply *supply, uint32_t place, struct offer *offer)
{
    uint32_t node = node_at(supply, place);
    bool serves = mig_request_allows(supply->pod.request, node);
    struct mig_supply of_node;

    offer->obstacle = (uint8_t)supply->slice_totals->changes->obstacles[node];
    mig_node_supply(supply->compiled->cluster, supply->pod.request, node, &of_node);
    if (offer->obstacle != NO_CAUSE)
        offer->but_for_obstacle = MIN(of_node.pods_if_repaired, of_node.room);
    offer->now = serves ? MIN(of_node.pods, of_node.room) : 0;
    set_amounts(supply, place, serves ? &of_node : NULL);
}

static uint32_t count_elsewhere(const struct request_supply *supply, uint32_t node)
{
    const struct mig_cluster *cluster = supply->compiled->cluster;
    const struct mig_request *request =
        compiled_unconstrained(supply->compiled, supply->pod.request);
    struct mig_supply of_node;

    if (mig_node_service(cluster, node) != MIG_IN_SERVICE ||
        !mig_devices_fit(cluster, request, node))
        return 0;
    mig_node_supply(cluster, request, node, &of_node);
    return MIN(of_node.pods, of_node.room);
}

/* Make or withdraw the offer that stands at the place. */
static void flip_offer(struct request_supply *supply, uint32_t place, int8_t sign)
{
    bitset_flip(supply->offering, place);
    supply->offers[place].sign = sign;
    if (supply->offers[place].but_for_obstacle)
        supply->obstructed_offers += sign > 0 ? 1 : UINT32_MAX;
    if (supply->recent)
        supply->recent[supply->offer_changes % RECENT_OFFERS] = supply->offers[place];
    supply->offer_changes++;
}

static void set_put_off(struct request_supply *supply, uint32_t place, bool is_put_off)
{
    if (bitset_has(supply->put_off, place) == is_put_off)
        return;
    bitset_flip(supply->put_off, place);
    supply->put_off_count += is_put_off ? 1 : UINT32_MAX;
}

__attribute__((noinline)) static void recount(struct request_supply *supply, uint32_t place,
                                              bool needs_look)
{
    uint32_t node = node_at(supply, place);
    const struct mig_node_status *status = mig_node_status(supply->compiled->cluster, node);
    struct offer offer = {.free = {status->cpu_free_milli, status->memory_free_bytes}};
    bool is_large_enough = offer.free.cpu_milli >= supply->least.cpu_milli &&
                           offer.free.memory_bytes >= supply->least.memory_bytes;
    bool is_own = needs_look && may_use(supply, node);

    supply->recounts++;
    if (bitset_has(supply->offering, place))
        flip_offer(supply, place, -1);
    set_put_off(supply, place, is_own && !is_large_enough);
    if (is_own && is_large_enough)
        look_at(supply, place, &offer);
    else
        set_amounts(supply, place, NULL);
    if (needs_look && !is_own && is_large_enough)
        offer.elsewhere = count_elsewhere(supply, node);
    if (offer.now | offer.but_for_obstacle | offer.elsewhere) {
        supply->offers[place] = offer;
        flip_offer(supply, place, 1);
    }
}

static void refresh_place(void *supply, uint32_t place)
{
    recount(supply, place, true);
}

/* While pods wait, nearly every node is too full to need more than its counts. */
static inline void refresh_by_totals(void *data, uint32_t node)
{
    struct request_supply *supply = data;
    const struct counted_slices *own = &supply->slice_totals->nodes[node];
    unsigned slot = own->is_plain ? supply->keys[own->type].slot : NO_SLOT;
    bool needs_look = !own->is_plain ||
                      (slot != NO_SLOT && own->counts.by_size[slot] >= supply->spec->wants->count);

    if (needs_look || bitset_has(supply->looked_at, node) || bitset_has(supply->put_off, node) ||
        bitset_has(supply->offering, node))
        recount(supply, node, needs_look);
}

void request_supply_refresh(struct request_supply *supply)
{
    struct slice_totals *totals = supply->slice_totals;

    if (!supply->offers)
        build(supply);
    if (supply->keys) {
        if (!node_changes_are_seen(totals->changes, totals->seen))
            slice_totals_catch_up(totals);
        change_log_catch_up(&totals->notable, &supply->notable_seen, refresh_by_totals, supply);
    } else if (supply->only.nodes) {
        for (uint32_t place = 0; place < supply->node_count; place++)
            refresh_place(supply, place);
    } else {
        change_log_catch_up(&totals->changes->log, &supply->seen, refresh_place, supply);
    }
    supply->seen = node_changes_mark_seen(totals->changes);
}

/* Count in the nodes that were put off, until `count` has come to `enough`. */
__attribute__((noinline)) static void make_up(struct request_supply *supply, const int64_t *count,
                                              int64_t enough)
{
    for (size_t word = 0; supply->put_off_count; word++) {
        FOR_EACH_BIT(bit, supply->put_off[word]) {
            uint32_t place = (uint32_t)(word * 64 + bit);

            set_put_off(supply, place, false);
            look_at(supply, place, &(struct offer){0});
            if (*count >= enough)
                return;
        }
    }
}

static inline int64_t free_units_of(const struct request_supply *supply)
{
    int64_t units = supply->totals[FREE_UNITS];

    for (uint32_t type = 0; type < supply->key_count; type++)
        units +=
            supply->slice_totals->sums[type].slices[FREE_IN_ALL] * supply->keys[type].slice_units;
    return units;
}

/* What the slice totals add to the totals of the first want. */
static inline void add_slice_totals(const struct request_supply *supply,
                                    struct mig_want_supply *total)
{
    for (uint32_t type = 0; type < supply->key_count; type++) {
        const struct slice_key *key = &supply->keys[type];
        const struct slice_sum *sum = &supply->slice_totals->sums[type];

        if (key->slot == NO_SLOT)
            continue;

        int64_t spare = sum->spare[key->slot];

        total->by_memory +=
            spare * MIG_GPU_UNITS + sum->slices[UNCUT_MEMORY] * key->per_memory_slice;
        total->by_compute +=
            spare * MIG_GPU_UNITS + sum->slices[UNCUT_COMPUTE] * key->per_compute_slice;
        total->as_other_profiles +=
            (sum->slices[FREE_IN_LAYOUTS] - spare * key->width) * key->per_memory_slice;
    }
}

/* CAUSE_CAPACITY if too little is free in all. */
static inline enum cause cause_by_amounts(const struct request_supply *supply, int64_t pods)
{
    const int64_t *sums = &supply->totals[FIRST_WANT];
    int64_t free_units = free_units_of(supply);
    enum cause cause = supply->spec->want_count ? CAUSE_FRAGMENTATION : CAUSE_CAPACITY;

    if (free_units < (wide_t)pods * supply->units)
        return CAUSE_CAPACITY;
    for (size_t want = 0; want < supply->spec->want_count; want++, sums += 3) {
        struct mig_want_supply total = {sums[0], sums[1], sums[2]};
        wide_t wanted = (wide_t)pods * mig_want_amount(&supply->spec->wants[want]);

        add_slice_totals(supply, &total);
        if (MIN(total.by_memory, total.by_compute) + total.as_other_profiles < wanted)
            return CAUSE_CAPACITY;
        if (MIN(total.by_memory, total.by_compute) < wanted)
            cause = CAUSE_LAYOUT;
    }
    return cause;
}

enum cause request_supply_shortage(struct request_supply *supply, int64_t pods, bool on_own_nodes)
{
    const int64_t *counts = on_own_nodes ? supply->nodes_with : supply->totals;

    if (counts[WITH_DEVICES] < pods && supply->put_off_count)
        make_up(supply, &counts[WITH_DEVICES], pods);
    if (counts[WITH_DEVICES] >= pods)
        return CAUSE_CPU_MEMORY;
    return counts[WITH_SLICES] >= pods ? CAUSE_GEOMETRY : cause_by_amounts(supply, pods);
}

int64_t request_supply_free_units(struct request_supply *supply)
{
    make_up(supply, &supply->totals[FREE_UNITS], INT64_MAX);
    return free_units_of(supply);
}
