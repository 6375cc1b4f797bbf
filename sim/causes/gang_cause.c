#include "sim/causes/gang_cause.h"

#include "policies/support/bits.h"

/* What is known of some parts. */
struct verdict {
    enum cause worst; /* NO_CAUSE if each of them fits by itself. */
    int64_t units;
    int64_t free_units;
};

/* Otherwise a count of the offers is only an upper bound. */
static bool is_counted_exactly(const struct pod_demand *part)
{
    return mig_request_spec(part->supply->pod.request)->want_count < 2;
}

static bool is_simple(const struct gang *gang, const struct pod_demand *parts)
{
    return gang->part_count == 1 && is_counted_exactly(parts);
}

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

static struct verdict worsened(struct verdict verdict, enum cause cause)
{
    verdict.worst = verdict.worst == NO_CAUSE ? cause : MAX(verdict.worst, cause);
    return verdict;
}

static void add_part(struct verdict *verdict, const struct pod_demand *part, enum cause cause)
{
    if (cause != CAUSE_QUEUE)
        *verdict = worsened(*verdict, cause);
    verdict->units += part->together * part->supply->units;
    verdict->free_units = MAX(verdict->free_units, request_supply_free_units(part->supply));
}

/* For a gang that does not fit. Parts that fit singly may not fit together. */
static enum cause conclude(struct verdict verdict)
{
    enum cause cause = verdict.worst != NO_CAUSE ? verdict.worst
                       : verdict.units           ? CAUSE_FRAGMENTATION
                                                 : CAUSE_CPU_MEMORY;

    return cause >= CAUSE_CPU_MEMORY && cause <= CAUSE_LAYOUT && verdict.free_units < verdict.units
               ? CAUSE_CAPACITY
               : cause;
}

/* For parts that each fit by themselves. */
static bool has_room(struct compiled *compiled, const struct gang *gang,
                     const struct pod_demand *parts)
{
    if (!compiled->takes_no_shortcuts && !compiled->minds_trials &&
        gang_hinges_on_first_part(gang, parts))
        return true;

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

enum cause gang_cause(struct compiled *compiled, const struct gang *gang, struct pod_demand *parts,
                      const uint32_t *waiting)
{
    struct verdict verdict = {.worst = NO_CAUSE};

    if (is_simple(gang, parts))
        return demand_cause(parts);
    for (uint32_t i = 0; i < gang->part_count; i++)
        if (!waiting || waiting[gang->parts[i].shape])
            add_part(&verdict, &parts[i], demand_cause(&parts[i]));
    return verdict.worst == NO_CAUSE && demand_bulk_fits(parts, gang->part_count) &&
                   has_room(compiled, gang, parts)
               ? CAUSE_QUEUE
               : conclude(verdict);
}

enum cause gang_common_cause(struct compiled *compiled, const struct gang *gang,
                             struct pod_demand *least, struct pod_demand *most)
{
    struct verdict verdict = {.worst = NO_CAUSE};
    bool some_are_too_large =
        false; /* A part fits in some gangs, and lacks CPU or memory in others. */

    if (is_simple(gang, least))
        return demand_common_cause(least, most);
    for (uint32_t i = 0; i < gang->part_count; i++) {
        enum cause cause = demand_common_cause(&least[i], &most[i]);

        if (cause == NO_CAUSE && (compiled->minds_trials || least[i].supply->obstructed_offers ||
                                  !demand_fits(&least[i])))
            return NO_CAUSE;
        some_are_too_large |= cause == NO_CAUSE;
        add_part(&verdict, &least[i], cause == NO_CAUSE ? CAUSE_QUEUE : cause);
    }
    if (verdict.worst == NO_CAUSE && demand_bulk_fits(least, gang->part_count))
        return !some_are_too_large && has_room(compiled, gang, most) ? CAUSE_QUEUE : NO_CAUSE;

    enum cause cause = conclude(verdict);

    return !some_are_too_large || conclude(worsened(verdict, CAUSE_CPU_MEMORY)) == cause ? cause
                                                                                         : NO_CAUSE;
}

enum cause gang_cause_if_too_large(const struct gang *gang, const struct pod_demand *parts)
{
    struct verdict verdict = {.worst = CAUSE_CPU_MEMORY};

    if (is_simple(gang, parts))
        return CAUSE_CPU_MEMORY;
    for (uint32_t i = 0; i < gang->part_count; i++)
        add_part(&verdict, &parts[i], CAUSE_QUEUE);
    return conclude(verdict);
}
