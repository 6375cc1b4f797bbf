#include "sim/causes/fit_clocks.h"

#include <string.h>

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
    uint32_t together;
    uint32_t most_on_a_node;
    struct pod_size least; /* Of the sizes, like the next. */
    struct pod_size most;
    struct size_clocks *of_sizes;
    double counted_ms;
    GArray *steps; /* By rising CPU, and so by falling memory. */
    GArray *former_steps;
    uint64_t seen; /* Of the supply's `offer_changes`. */

    /* While the staircase is built. */
    struct pod_size *seats; /* By falling CPU. */
    uint32_t seat_count;
    uint32_t seat_capacity;
    int64_t *memories; /* The largest `together` so far, in rising order. */
};

static void free_seats(void *clocks)
{
    g_free(((struct fit_clocks *)clocks)->seats);
}

struct fit_clocks *fit_clocks_create(struct arena *arena, const struct pod_demand *like,
                                     struct pod_size *sizes, uint32_t count)
{
    struct fit_clocks *clocks =
        ARENA_MAKE(arena, struct fit_clocks, like->supply, like->together,
                   like->on_own_nodes ? 1 : like->together, *sizes, *sizes,
                   .steps = arena_array(arena, sizeof(struct step_of_sizes)),
                   .former_steps = arena_array(arena, sizeof(struct step_of_sizes)),
                   .memories = ARENA_NEW(arena, int64_t, like->together));

    for (uint32_t i = 1; i < count; i++) {
        clocks->least = pod_size_least(clocks->least, sizes[i]);
        clocks->most = pod_size_most(clocks->most, sizes[i]);
    }
    clocks->of_sizes = size_clocks_create(arena, sizes, count);
    return arena_own(arena, clocks, free_seats);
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

/* Room beyond the largest size makes no difference, and would only make the steps change. */
static struct pod_size seat_of(const struct fit_clocks *clocks, const struct offer *offer,
                               uint32_t nth)
{
    struct pod_size part = {offer->free.cpu_milli / nth, offer->free.memory_bytes / nth};

    return pod_size_least(part, clocks->most);
}

/* False if the seat is of no use, since it is too small or enough others are as large. */
static bool add_seat(struct fit_clocks *clocks, struct pod_size seat)
{
    uint32_t at = 0;
    uint32_t as_large = 0;

    for (; at < clocks->seat_count && clocks->seats[at].cpu_milli >= seat.cpu_milli; at++)
        if ((as_large += clocks->seats[at].memory_bytes >= seat.memory_bytes) == clocks->together)
            return false;
    if (!pod_size_is_within(clocks->least, seat))
        return false;
    if (clocks->seat_count == clocks->seat_capacity) {
        clocks->seat_capacity = 2 * clocks->seat_capacity + 16;
        clocks->seats = g_renew(struct pod_size, clocks->seats, clocks->seat_capacity);
    }
    memmove(&clocks->seats[at + 1], &clocks->seats[at], (clocks->seat_count++ - at) * sizeof seat);
    clocks->seats[at] = seat;
    return true;
}

static void list_seats(struct fit_clocks *clocks)
{
    const struct request_supply *supply = clocks->supply;

    clocks->seat_count = 0;
    for (size_t word = 0; word < bitset_words(supply->node_count); word++) {
        FOR_EACH_BIT(bit, supply->offering[word]) {
            const struct offer *offer = &supply->offers[word * 64 + bit];

            for (uint32_t nth = 1; nth <= MIN(offer->now, clocks->most_on_a_node) &&
                                   add_seat(clocks, seat_of(clocks, offer, nth));)
                nth++;
        }
    }
}

/* Among the seats with some CPU or more, a step is as high as the `together`-th most memory. */
static void find_steps(struct fit_clocks *clocks)
{
    int64_t *memories = clocks->memories;
    int64_t height = -1;

    for (uint32_t i = 0; i < clocks->together; i++)
        memories[i] = -1;
    for (uint32_t i = 0; i < clocks->seat_count; i++) {
        struct pod_size seat = clocks->seats[i];
        uint32_t at = 0;

        for (; at + 1 < clocks->together && memories[at + 1] < seat.memory_bytes; at++)
            memories[at] = memories[at + 1];
        memories[at] = MAX(memories[at], seat.memory_bytes);
        if (*memories == height ||
            (i + 1 < clocks->seat_count && clocks->seats[i + 1].cpu_milli == seat.cpu_milli))
            continue;
        height = *memories;
        if (clocks->steps->len)
            step_at(clocks->steps, 0)->above_cpu_milli = seat.cpu_milli;
        g_array_prepend_vals(
            clocks->steps,
            &(struct step_of_sizes){{seat.cpu_milli, height}, -1, clocks->counted_ms}, 1);
    }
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
        struct pod_size seat = seat_of(clocks, offer, 1);
        const struct step_of_sizes *step = step_over(clocks->steps, seat);

        if (offer->now && (!step || (offer->sign < 0 && is_same_size(step->corner, seat))))
            return true;
    }
    return false;
}

static void rebuild(struct fit_clocks *clocks)
{
    GArray *former = clocks->steps;
    GArray *steps = g_array_set_size(clocks->former_steps, 0);

    clocks->steps = steps;
    clocks->former_steps = former;
    list_seats(clocks);
    find_steps(clocks);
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
