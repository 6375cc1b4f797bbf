#include "sim/kueue/admitted.h"

#include <string.h>

#define EVERY_WORKLOAD (UINT64_C(1) << 63) /* A bit that all have. */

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
                      .pair_count = pair_count, .arena = arena);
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
    return tiers[place] = tier;
}

static void close_tier(struct admitted *admitted, uint32_t place)
{
    struct tier **tiers = admitted->tiers;
    struct tier *tier = tiers[place];

    memmove(tiers + place, tiers + place + 1, (--admitted->tier_count - place) * sizeof(void *));
    tiers[admitted->tier_count] = tier;
}

static struct kueue_workload **link_to(struct tier *tier, const struct kueue_workload *workload)
{
    struct kueue_workload *parent = workload->parent;

    return parent ? &parent->children[parent->children[1] == workload] : &tier->root;
}

static void rotate_up(struct tier *tier, struct kueue_workload *workload)
{
    struct kueue_workload *parent = workload->parent;
    bool side = parent->children[1] == workload;
    struct kueue_workload *inner = workload->children[!side];

    *link_to(tier, parent) = workload;
    workload->parent = parent->parent;
    workload->pairs_below = parent->pairs_below;
    workload->children[!side] = parent;
    parent->parent = workload;
    parent->children[side] = inner;
    if (inner)
        inner->parent = parent;
}

static void count_usage(struct tier *tier, struct usage usage, int64_t sign)
{
    for (uint32_t i = 0; i < usage.count; i++)
        tier->held[usage.amounts[i].index] += sign * usage.amounts[i].amount;
}

void admitted_add(struct admitted *admitted, struct kueue_workload *workload)
{
    struct tier *tier = open_tier(admitted, workload->key.priority);
    struct kueue_workload **link = &tier->root;

    workload->parent = workload->children[0] = workload->children[1] = NULL;
    workload->lot = (uint32_t)stir(stir(1, workload->key.sequence), 1);
    if (!tier->first || workload_goes_first(workload, tier->first)) {
        workload->parent = tier->first;
        link = tier->first ? &tier->first->children[0] : link;
        tier->first = workload;
    }
    for (; *link; link = &(*link)->children[workload_goes_first(*link, workload)])
        workload->parent = *link;
    *link = workload;
    workload->pairs = workload->pairs_below = pair_bits(workload->usage) | EVERY_WORKLOAD;
    for (struct kueue_workload *above = workload->parent;
         above && workload->pairs & ~above->pairs_below; above = above->parent)
        above->pairs_below |= workload->pairs;
    while (workload->parent && workload->parent->lot < workload->lot)
        rotate_up(tier, workload);
    count_usage(tier, workload->usage, 1);
    admitted->workloads++;
}

void admitted_remove(struct admitted *admitted, struct kueue_workload *workload)
{
    uint32_t place = tier_place(admitted, workload->key.priority);
    struct tier *tier = admitted->tiers[place];
    struct kueue_workload **children = workload->children;

    if (tier->first == workload)
        tier->first = admitted_next(workload, EVERY_WORKLOAD);
    while (children[0] && children[1])
        rotate_up(tier, children[children[0]->lot < children[1]->lot]);

    struct kueue_workload *heir = children[!children[0]];

    *link_to(tier, workload) = heir;
    if (heir)
        heir->parent = workload->parent;
    count_usage(tier, workload->usage, -1);
    admitted->workloads--;
    if (!tier->root)
        close_tier(admitted, place);
}

/* Where it finds none, it drops the bits that workloads have left behind. */
static struct kueue_workload *first_below(struct kueue_workload *tree, uint64_t pairs)
{
    if (!tree || !(tree->pairs_below & pairs))
        return NULL;

    struct kueue_workload *first = first_below(tree->children[0], pairs);

    if (!first)
        first = tree->pairs & pairs ? tree : first_below(tree->children[1], pairs);
    if (!first)
        tree->pairs_below &= ~pairs;
    return first;
}

struct kueue_workload *admitted_next(const struct kueue_workload *workload, uint64_t pairs)
{
    for (;;) {
        struct kueue_workload *next = first_below(workload->children[1], pairs);

        if (next)
            return next;
        while (workload->parent && workload->parent->children[1] == workload)
            workload = workload->parent;
        next = workload->parent;
        if (!next || next->pairs & pairs)
            return next;
        workload = next;
    }
}
