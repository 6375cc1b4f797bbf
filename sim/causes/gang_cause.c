#include "sim/causes/gang_cause.h"

#include "sim/causes/gang_room.h"

/* What is known of some parts. */
struct verdict {
    enum cause worst; /* NO_CAUSE if each of them fits by itself. */
    int64_t units;
    int64_t free_units;
};

/* Only then does a count of the offers settle it. */
static bool is_simple(const struct gang *gang, const struct pod_demand *parts)
{
    return gang->part_count == 1 && is_counted_exactly(parts);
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

enum cause gang_cause(struct compiled *compiled, const struct gang *gang, struct pod_demand *parts,
                      const uint32_t *waiting)
{
    struct verdict verdict = {.worst = NO_CAUSE};

    if (is_simple(gang, parts))
        return demand_cause(parts);
    for (uint32_t i = 0; i < gang->part_count; i++)
        if (!waiting || waiting[gang->parts[i].shape])
            add_part(&verdict, &parts[i], demand_cause(&parts[i]));
    return verdict.worst == NO_CAUSE && gang_has_room(compiled, gang, parts) ? CAUSE_QUEUE
                                                                             : conclude(verdict);
}

enum cause gang_common_cause(struct compiled *compiled, const struct gang *gang,
                             struct pod_demand *least, struct pod_demand *most)
{
    struct verdict verdict = {.worst = NO_CAUSE};
    bool some_are_too_large = false; /* A part fits in some, and lacks CPU or memory in others. */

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
    if (verdict.worst == NO_CAUSE && gang_may_have_room(compiled, gang, least))
        return !some_are_too_large && gang_has_room(compiled, gang, most) ? CAUSE_QUEUE : NO_CAUSE;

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
