#include "sim/causes/gang_cause.h"

/* What is known of some parts. */
struct verdict {
    enum cause worst; /* NO_CAUSE if each of them fits by itself. */
    int64_t units;
    int64_t free_units;
};

/* Only then does a count of the offers settle it. */
static bool is_simple(const struct gang *gang, const struct pod_demand *parts)
{
    return gang->part_count == 1 && mig_request_spec(parts->supply->pod.request)->want_count < 2;
}

static void add_part(struct verdict *verdict, const struct pod_demand *part, enum cause cause)
{
    if (cause != CAUSE_QUEUE)
        verdict->worst = verdict->worst == NO_CAUSE ? cause : MAX(verdict->worst, cause);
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

static bool has_room(struct compiled *compiled, const struct gang *gang,
                     const struct pod_demand *parts)
{
    g_autofree struct member_place *places = g_new(struct member_place, gang->member_count);
    size_t count = 0;

    for (uint32_t part = 0; part < gang->part_count; part++) {
        struct member_place place = member_place_of(&compiled->shapes[gang->parts[part].shape], 0);

        place.pod = mig_pod_without_peers(place.pod);
        place.pod.cpu_milli = parts[part].size.cpu_milli;
        place.pod.memory_bytes = parts[part].size.memory_bytes;
        for (uint32_t i = 0; i < parts[part].together; i++)
            places[count++] = place;
    }
    return gang_find_nodes(compiled, places, count);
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

    if (is_simple(gang, least))
        return demand_common_cause(least, most);
    for (uint32_t i = 0; i < gang->part_count; i++) {
        enum cause cause = demand_common_cause(&least[i], &most[i]);

        if (cause == NO_CAUSE)
            return NO_CAUSE;
        add_part(&verdict, &least[i], cause);
    }
    if (verdict.worst == NO_CAUSE && demand_bulk_fits(least, gang->part_count))
        return has_room(compiled, gang, most) ? CAUSE_QUEUE : NO_CAUSE;
    return conclude(verdict);
}
