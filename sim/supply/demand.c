#include "sim/supply/demand.h"

#include "policies/support/bits.h"

#define OBSTACLE_KINDS (OBSTACLES - FIRST_OBSTACLE)

/* The first of these tests that a demand passes. Each passes for all smaller demands too, so those
 * between two that stand alike stand the same. */
enum standing {
    FITS,
    FITS_BUT_FOR_ONE, /* One for each obstacle, from the first. */
    FITS_BUT_FOR_SOME = FITS_BUT_FOR_ONE + OBSTACLE_KINDS, /* The same, from the last. */
    FITS_ELSEWHERE = FITS_BUT_FOR_SOME + OBSTACLE_KINDS,
    FITS_NOWHERE,
};

static inline void count_offer(struct pod_demand *demand, const struct offer *offer, int64_t sign)
{
    struct pod_size size = demand->size;
    uint32_t most = demand->on_own_nodes ? 1 : demand->together;

    if (size.cpu_milli > offer->free.cpu_milli || size.memory_bytes > offer->free.memory_bytes)
        return;
    most = pods_that_fit(MIN(most, MAX(MAX(offer->now, offer->elsewhere), offer->but_for_obstacle)),
                         size, offer->free);
    demand->fit_now += sign * MIN(most, offer->now);
    demand->fit_elsewhere += sign * MIN(most, offer->elsewhere);
    if (offer->but_for_obstacle)
        demand->fit_but_for[offer->obstacle - FIRST_OBSTACLE] +=
            sign * ((int64_t)MIN(most, offer->but_for_obstacle) - MIN(most, offer->now));
}

static void count_changes(struct pod_demand *demand)
{
    const struct request_supply *supply = demand->supply;

    if (supply->recent && supply->offer_changes - demand->seen <= RECENT_OFFERS) {
        for (uint64_t change = demand->seen; change < supply->offer_changes; change++)
            count_offer(demand, &supply->recent[change % RECENT_OFFERS],
                        supply->recent[change % RECENT_OFFERS].sign);
    } else {
        *demand = demand_resized(demand, demand->size);
        for (size_t word = 0; word < bitset_words(supply->node_count); word++)
            FOR_EACH_BIT(bit, supply->offering[word])
                count_offer(demand, &supply->offers[word * 64 + bit], 1);
    }
    demand->seen = supply->offer_changes;
}

static inline void catch_up(struct pod_demand *demand)
{
    request_supply_catch_up(demand->supply);
    if (demand->seen != demand->supply->offer_changes)
        count_changes(demand);
}

bool demand_fits(struct pod_demand *demand)
{
    catch_up(demand);
    return demand->fit_now >= demand->together;
}

static inline enum standing standing_of(struct pod_demand *demand)
{
    catch_up(demand);

    int64_t missing = demand->together - demand->fit_now;
    int64_t but_for_all = 0;

    if (missing <= 0)
        return FITS;
    for (size_t i = 0; i < OBSTACLE_KINDS; i++)
        but_for_all += demand->fit_but_for[i];
    if (but_for_all < missing)
        return demand->fit_elsewhere >= missing ? FITS_ELSEWHERE : FITS_NOWHERE;
    for (enum standing i = 0; i < OBSTACLE_KINDS; i++)
        if (demand->fit_but_for[i] >= missing)
            return FITS_BUT_FOR_ONE + i;

    enum standing gone = 0; /* A gang may need several obstacles gone. */

    while ((missing -= demand->fit_but_for[OBSTACLE_KINDS - 1 - gone]) > 0)
        gone++;
    return FITS_BUT_FOR_SOME + gone;
}

static inline enum cause cause_by(const struct pod_demand *demand, enum standing standing)
{
    if (standing == FITS)
        return CAUSE_QUEUE;
    if (standing < FITS_BUT_FOR_SOME)
        return (enum cause)(FIRST_OBSTACLE + (standing - FITS_BUT_FOR_ONE));
    if (standing < FITS_ELSEWHERE)
        return (enum cause)(OBSTACLES - 1 - (standing - FITS_BUT_FOR_SOME));

    enum cause cause =
        request_supply_shortage(demand->supply, demand->together, demand->on_own_nodes);

    return cause == CAUSE_CAPACITY && standing == FITS_ELSEWHERE ? CAUSE_CONSTRAINTS : cause;
}

enum cause demand_cause(struct pod_demand *demand)
{
    return cause_by(demand, standing_of(demand));
}

enum cause demand_common_cause(struct pod_demand *least, struct pod_demand *most)
{
    enum standing standing = standing_of(least);
    enum cause cause = cause_by(least, standing);
    bool needs_no_offer = standing >= FITS_ELSEWHERE && cause != CAUSE_CONSTRAINTS;

    return needs_no_offer || standing_of(most) == standing ? cause : NO_CAUSE;
}
