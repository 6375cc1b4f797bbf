#include "sim/causes/gang_room.h"

#include "policies/support/bits.h"

/* How a member of a later part goes with the first part. */
enum pairing {
    TOO_TIGHT, /* Wherever it goes, too few of the first part have room. */
    UNSURE,
    FITS_BESIDE, /* Once the first part has the first nodes, one has the CPU, memory and a slot. */
};

/* Would the part fit wherever the first part and `between` more members were placed? Each member
 * spoils at most one node, and the first part only nodes that make it an offer. */
static bool fits_regardless(const struct pod_demand *part, const struct pod_demand *first,
                            uint32_t between)
{
    struct request_supply *supply = part->supply;
    uint32_t contested = 0;
    uint32_t safe = 0;

    request_supply_catch_up(supply);
    for (size_t word = 0; word < bitset_words(supply->node_count); word++) {
        FOR_EACH_BIT(bit, supply->offering[word]) {
            const struct offer *offer = &supply->offers[word * 64 + bit];

            if (!offer->now || !pod_size_is_within(part->size, offer->free))
                continue;
            safe += !(first->supply->offering[word] >> bit & 1) || ++contested > first->together;
            if (safe == between + part->together)
                return true;
        }
    }
    return false;
}

bool gang_hinges_on_first_part(const struct gang *gang, const struct pod_demand *parts)
{
    request_supply_catch_up(parts->supply);
    for (uint32_t i = 1, between = 0; i < gang->part_count; between += parts[i++].together)
        if (!fits_regardless(&parts[i], parts, between))
            return false;
    return is_counted_exactly(parts);
}

/* NULL unless the node has room for a member. */
static const struct offer *offer_to(const struct pod_demand *part, size_t node)
{
    const struct offer *offer = &part->supply->offers[node];

    return bitset_has(part->supply->offering, node) && offer->now &&
                   pod_size_is_within(part->size, offer->free)
               ? offer
               : NULL;
}

static enum pairing pair_up(const struct pod_demand *first, const struct pod_demand *later)
{
    uint32_t most = first->on_own_nodes ? 1 : first->together;
    uint32_t unplaced = first->together;
    enum pairing pairing = TOO_TIGHT;

    for (size_t word = 0; word < bitset_words(first->supply->node_count); word++) {
        FOR_EACH_BIT(bit, first->supply->offering[word] | later->supply->offering[word]) {
            const struct offer *own = offer_to(first, word * 64 + bit);
            const struct offer *other = offer_to(later, word * 64 + bit);
            uint32_t seats = own ? pods_that_fit(MIN(own->now, most), first->size, own->free) : 0;
            uint32_t taken = MIN(seats, unplaced);

            unplaced -= taken;
            if (!other)
                continue;

            struct pod_size left = {other->free.cpu_milli - later->size.cpu_milli,
                                    other->free.memory_bytes - later->size.memory_bytes};
            uint32_t beside = pods_that_fit(seats, first->size, left);

            if (beside >= taken && other->now > taken)
                return FITS_BESIDE;
            if (first->fit_now - seats + beside >= first->together)
                pairing = UNSURE;
        }
    }
    return pairing;
}

static bool may_spare_searches(const struct compiled *compiled)
{
    return !compiled->takes_no_shortcuts && !compiled->minds_trials;
}

static enum pairing judge_by_offers(const struct compiled *compiled, const struct gang *gang,
                                    struct pod_demand *parts)
{
    struct pod_demand *last = &parts[gang->part_count - 1];

    if (!demand_bulk_fits(parts, gang->part_count))
        return TOO_TIGHT;
    if (last == parts || !may_spare_searches(compiled))
        return UNSURE;
    return demand_fits(parts) && demand_fits(last) ? pair_up(parts, last) : TOO_TIGHT;
}

bool gang_may_have_room(const struct compiled *compiled, const struct gang *gang,
                        struct pod_demand *parts)
{
    return judge_by_offers(compiled, gang, parts) != TOO_TIGHT;
}

/* Alike pods, and one that needs nothing but CPU, memory and a pod's slot. */
static bool has_launcher(const struct gang *gang, const struct pod_demand *parts)
{
    return gang->part_count == 2 && is_counted_exactly(parts) && parts[1].together == 1 &&
           !parts[1].on_own_nodes && !parts[1].supply->spec->want_count &&
           !parts[1].supply->spec->counter_count;
}

static bool search_for_room(struct compiled *compiled, const struct gang *gang,
                            const struct pod_demand *parts)
{
    g_autofree struct member_place *places = gang_places(compiled, gang);
    struct member_place *place = places;

    for (const struct pod_demand *part = parts; part < parts + gang->part_count; part++) {
        for (uint32_t i = 0; i < part->together; i++, place++) {
            place->pod = mig_pod_without_peers(place->pod);
            place->pod.cpu_milli = part->size.cpu_milli;
            place->pod.memory_bytes = part->size.memory_bytes;
        }
    }
    return gang_find_nodes(compiled, places, gang->member_count);
}

bool gang_has_room(struct compiled *compiled, const struct gang *gang, struct pod_demand *parts)
{
    enum pairing pairing = judge_by_offers(compiled, gang, parts);

    return pairing != TOO_TIGHT &&
           ((pairing == FITS_BESIDE &&
             (has_launcher(gang, parts) || gang_hinges_on_first_part(gang, parts))) ||
            search_for_room(compiled, gang, parts));
}
