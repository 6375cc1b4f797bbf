#include "sim/kueue/admitted.h"

#include <stdlib.h>
#include <string.h>

#include "policies/support/bits.h"

#define PLACES_PER_WORKLOAD 4 /* The more gaps there may be, the less often they are closed. */

bool workload_goes_first(const struct kueue_workload *a, const struct kueue_workload *b)
{
    int order;

    if (a->key.priority != b->key.priority)
        return a->key.priority < b->key.priority;
    if (whole_second(a->admitted_ms) != whole_second(b->admitted_ms))
        return a->admitted_ms > b->admitted_ms;
    order = a->name == b->name ? 0 : g_strcmp0(a->name, b->name);
    if (order)
        return order < 0;
    return a->serial != b->serial ? a->serial < b->serial : a->key.sequence < b->key.sequence;
}

struct admitted *admitted_create(struct arena *arena, uint32_t pair_count)
{
    return ARENA_MAKE(arena, struct admitted, .made = arena_pointers(arena),
                      .lifted = arena_pointers(arena), .pair_count = pair_count, .arena = arena);
}

/* The place in `tiers` of that priority, or else of the next higher one. */
static uint32_t tier_place(const struct admitted *admitted, int32_t priority)
{
    uint32_t low = 0;

    for (uint32_t high = admitted->tier_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (admitted->tiers[middle]->priority < priority)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void make_spare_tier(struct admitted *admitted)
{
    g_ptr_array_add(
        admitted->made,
        arena_alloc(admitted->arena, sizeof(struct tier) + admitted->pair_count * sizeof(int64_t)));
    admitted->tiers = (struct tier **)admitted->made->pdata;
}

static struct tier *open_tier(struct admitted *admitted, int32_t priority)
{
    uint32_t place = tier_place(admitted, priority);

    if (place < admitted->tier_count && admitted->tiers[place]->priority == priority)
        return admitted->tiers[place];
    if (admitted->tier_count == admitted->made->len)
        make_spare_tier(admitted);

    struct tier **tiers = admitted->tiers;
    struct tier *tier = tiers[admitted->tier_count];

    memmove(tiers + place + 1, tiers + place, (admitted->tier_count++ - place) * sizeof(void *));
    tier->priority = priority;
    tier->length = tier->sorted = tier->settled = 0;
    tier->latest_second = INT64_MIN;
    return tiers[place] = tier;
}

static void close_tier(struct admitted *admitted, uint32_t place)
{
    struct tier **tiers = admitted->tiers;
    struct tier *tier = tiers[place];

    memmove(tiers + place, tiers + place + 1, (--admitted->tier_count - place) * sizeof(void *));
    tiers[admitted->tier_count] = tier;
}

void admitted_count(const struct admitted *admitted, const struct kueue_workload *workload,
                    int sign)
{
    struct tier *tier = workload->tier;
    uint64_t *holders = &tier->holders[(size_t)workload->place / 64 * admitted->pair_count];

    for (uint32_t i = 0; i < workload->usage.count; i++) {
        struct quota_amount held = workload->usage.amounts[i];

        tier->held[held.index] += sign * held.amount;
        holders[held.index] ^= (uint64_t)(held.amount != 0) << workload->place % 64;
    }
}

void admitted_prefetch(const struct admitted *admitted, const struct kueue_workload *workload)
{
    const struct tier *tier = workload->tier;

    __builtin_prefetch(&tier->places[workload->place]);
    for (uint32_t i = 0; i < workload->usage.count; i++) {
        uint32_t pair = workload->usage.amounts[i].index;

        __builtin_prefetch(&tier->held[pair]);
        __builtin_prefetch(
            &tier->holders[(size_t)workload->place / 64 * admitted->pair_count + pair]);
    }
}

static void append(struct tier *tier, struct kueue_workload *workload)
{
    workload->tier = tier;
    workload->place = tier->length++;
    tier->places[workload->place] = workload;
}

/* Add the workloads of these places to `lifted`, and count them out. */
static void lift(struct admitted *admitted, const struct tier *tier, uint32_t from, uint32_t to)
{
    for (uint32_t place = from; place < to; place++) {
        if (tier->places[place]) {
            admitted_count(admitted, tier->places[place], -1);
            g_ptr_array_add(admitted->lifted, tier->places[place]);
        }
    }
}

static void grow(struct admitted *admitted, struct tier *tier)
{
    tier->capacity = MAX(2 * tier->capacity, PLACES_PER_WORKLOAD);
    tier->places = ARENA_NEW(admitted->arena, struct kueue_workload *, tier->capacity);
    tier->holders =
        ARENA_NEW(admitted->arena, uint64_t, bitset_words(tier->capacity) * admitted->pair_count);
}

static int first_victim_last(const void *a, const void *b)
{
    const struct kueue_workload *first = *(struct kueue_workload *const *)a;
    const struct kueue_workload *second = *(struct kueue_workload *const *)b;

    return workload_goes_first(first, second) ? 1 : -(first != second);
}

/* Close the gaps from a place on, and merge the workloads that are out of order into the others. */
static void put_in_order(struct admitted *admitted, struct tier *tier, uint32_t from)
{
    GPtrArray *lifted = admitted->lifted;

    g_ptr_array_set_size(lifted, 0);
    lift(admitted, tier, from, tier->sorted);

    guint sorted = lifted->len;

    lift(admitted, tier, tier->sorted, tier->length);
    if (lifted->len > sorted)
        qsort(lifted->pdata + sorted, lifted->len - sorted, sizeof(void *), first_victim_last);
    if (!from && tier->capacity / PLACES_PER_WORKLOAD <= tier->count)
        grow(admitted, tier);
    tier->length = tier->settled = from;
    for (guint old = 0, new = sorted; old < sorted || new < lifted->len;) {
        bool takes_old =
            new == lifted->len ||
            (old < sorted && workload_goes_first(lifted->pdata[new], lifted->pdata[old]));
        struct kueue_workload *workload = lifted->pdata[takes_old ? old++ : new ++];

        append(tier, workload);
        admitted_count(admitted, workload, 1);
    }
    tier->sorted = tier->length;
}

/* Those of one second are sorted when it is over, while they are still in the cache. A dump's come
 * in any order, and are left until a search needs them. */
static void note_second(struct admitted *admitted, struct tier *tier, int64_t second)
{
    if (second < tier->latest_second)
        tier->settled = 0;
    if (second <= tier->latest_second)
        return;
    tier->latest_second = second;
    if (tier->sorted < tier->length && tier->settled)
        put_in_order(admitted, tier, tier->settled);
    if (tier->sorted == tier->length)
        tier->settled = tier->sorted++;
}

void admitted_add(struct admitted *admitted, struct kueue_workload *workload)
{
    struct tier *tier = open_tier(admitted, workload->key.priority);

    if (tier->length == tier->capacity)
        put_in_order(admitted, tier, 0);
    note_second(admitted, tier, whole_second(workload->admitted_ms));
    append(tier, workload);
    tier->count++;
    admitted->workloads++;
}

void admitted_remove(struct admitted *admitted, struct kueue_workload *workload)
{
    struct tier *tier = workload->tier;

    tier->places[workload->place] = NULL;
    admitted->workloads--;
    if (!--tier->count)
        close_tier(admitted, tier_place(admitted, tier->priority));
}

static struct kueue_workload *last_holder(const struct admitted *admitted, const struct tier *tier,
                                          uint32_t end, struct usage pairs)
{
    for (; end; end = (end - 1) / 64 * 64) {
        size_t word = (end - 1) / 64;
        uint64_t places = 0;

        for (uint32_t i = 0; i < pairs.count; i++)
            places |= tier->holders[word * admitted->pair_count + pairs.amounts[i].index];
        places <<= 63 - (end - 1) % 64;
        if (places)
            return tier->places[end - 1 - (uint32_t)__builtin_clzll(places)];
    }
    return NULL;
}

struct kueue_workload *admitted_first(struct admitted *admitted, struct tier *tier,
                                      struct usage pairs)
{
    if (tier->sorted < tier->length)
        put_in_order(admitted, tier, tier->settled);
    return last_holder(admitted, tier, tier->length, pairs);
}

struct kueue_workload *admitted_next(const struct admitted *admitted,
                                     const struct kueue_workload *workload, struct usage pairs)
{
    return last_holder(admitted, workload->tier, workload->place, pairs);
}
