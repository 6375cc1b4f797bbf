#include "sim/causes/fit_clocks.h"

#include "policies/support/bits.h"
#include "sim/causes/size_clocks.h"

/* The sizes up to its corner that have more CPU than the step before. */
struct step_of_sizes {
    struct pod_size corner;
    int64_t above_cpu_milli;
    double since_ms; /* Of `counted_ms`. Its time goes to the sizes when the step is gone. */
};

struct fit_clocks {
    struct request_supply *supply;
    struct size_clocks *of_sizes;
    double counted_ms;
    GArray *steps; /* By rising CPU, and so by falling memory. */
    GArray *former_steps;
    uint64_t seen; /* Of the supply's `offer_changes`. */
};

struct fit_clocks *fit_clocks_create(struct arena *arena, struct request_supply *supply,
                                     struct pod_size *sizes, uint32_t count)
{
    return ARENA_MAKE(arena, struct fit_clocks, supply, size_clocks_create(arena, sizes, count),
                      .steps = arena_array(arena, sizeof(struct step_of_sizes)),
                      .former_steps = arena_array(arena, sizeof(struct step_of_sizes)));
}

static struct step_of_sizes *step_at(const GArray *steps, guint index)
{
    return &g_array_index(steps, struct step_of_sizes, index);
}

/* The first with at least this CPU, or the number of steps. */
static guint find_step(const GArray *steps, int64_t cpu_milli)
{
    guint at = 0;

    while (at < steps->len && step_at(steps, at)->corner.cpu_milli < cpu_milli)
        at++;
    return at;
}

/* NULL if the size has no room. */
static const struct step_of_sizes *step_over(const GArray *steps, struct pod_size size)
{
    guint at = find_step(steps, size.cpu_milli);

    return at < steps->len && size.memory_bytes <= step_at(steps, at)->corner.memory_bytes
               ? step_at(steps, at)
               : NULL;
}

static void add_corner(GArray *steps, struct pod_size corner)
{
    if (step_over(steps, corner))
        return;

    guint first = find_step(steps, corner.cpu_milli);
    guint end =
        first + (first < steps->len && step_at(steps, first)->corner.cpu_milli == corner.cpu_milli);

    while (first && step_at(steps, first - 1)->corner.memory_bytes <= corner.memory_bytes)
        first--;
    g_array_remove_range(steps, first, end - first);
    g_array_insert_vals(steps, first, &(struct step_of_sizes){.corner = corner}, 1);
}

static bool is_same_size(struct pod_size a, struct pod_size b)
{
    return a.cpu_milli == b.cpu_milli && a.memory_bytes == b.memory_bytes;
}

/* An offer that comes or goes below the staircase leaves it as it is. */
static bool has_changed(const struct fit_clocks *clocks)
{
    const struct request_supply *supply = clocks->supply;

    if (supply->offer_changes - clocks->seen > RECENT_OFFERS)
        return true;
    for (uint64_t change = clocks->seen; change < supply->offer_changes; change++) {
        const struct offer *offer = &supply->recent[change % RECENT_OFFERS];
        const struct step_of_sizes *step = step_over(clocks->steps, offer->free);

        if (offer->now && (!step || (offer->sign < 0 && is_same_size(step->corner, offer->free))))
            return true;
    }
    return false;
}

static void rebuild(struct fit_clocks *clocks)
{
    const struct request_supply *supply = clocks->supply;
    GArray *former = clocks->steps;
    GArray *steps = g_array_set_size(clocks->former_steps, 0);

    clocks->steps = steps;
    clocks->former_steps = former;
    for (size_t word = 0; word < bitset_words(supply->node_count); word++)
        FOR_EACH_BIT(bit, supply->offering[word])
            if (supply->offers[word * 64 + bit].now)
                add_corner(steps, supply->offers[word * 64 + bit].free);
    for (guint i = 0; i < steps->len; i++) {
        step_at(steps, i)->above_cpu_milli = i ? step_at(steps, i - 1)->corner.cpu_milli : -1;
        step_at(steps, i)->since_ms = clocks->counted_ms;
    }
    for (guint i = 0; i < former->len; i++) {
        const struct step_of_sizes *old = step_at(former, i);
        guint at = find_step(steps, old->corner.cpu_milli);

        if (at < steps->len && is_same_size(step_at(steps, at)->corner, old->corner) &&
            step_at(steps, at)->above_cpu_milli == old->above_cpu_milli)
            step_at(steps, at)->since_ms = old->since_ms;
        else
            size_clocks_advance(clocks->of_sizes, old->above_cpu_milli, old->corner,
                                clocks->counted_ms - old->since_ms);
    }
}

bool fit_clocks_advance(struct fit_clocks *clocks, double elapsed_ms)
{
    request_supply_catch_up(clocks->supply);
    if (clocks->supply->obstructed_offers)
        return false;
    if (has_changed(clocks))
        rebuild(clocks);
    clocks->seen = clocks->supply->offer_changes;
    clocks->counted_ms += elapsed_ms;
    return clocks->steps->len > 0;
}

double fit_clocks_read(const struct fit_clocks *clocks, struct pod_size size)
{
    const struct step_of_sizes *step = step_over(clocks->steps, size);

    return size_clocks_read(clocks->of_sizes, size) +
           (step ? clocks->counted_ms - step->since_ms : 0);
}
