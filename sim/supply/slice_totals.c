#include "sim/supply/slice_totals.h"

#include <string.h>

#include "migpolicy/health.h"

struct change_log node_log_create(struct arena *arena, uint32_t node_count)
{
    struct change_log log;

    if (!change_log_init(&log, node_count))
        require_memory(MIG_NO_MEMORY);
    arena_own(arena, log.ring, free);
    return log;
}

struct slice_totals *slice_totals_create(struct arena *arena, const struct mig_cluster *cluster,
                                         struct node_changes *changes)
{
    return ARENA_MAKE(arena, struct slice_totals, cluster, changes, NEVER_CAUGHT_UP,
                      ARENA_NEW(arena, struct counted_slices, mig_node_count(cluster)),
                      ARENA_NEW(arena, struct slice_sum, mig_type_count(cluster)),
                      node_log_create(arena, mig_node_count(cluster)));
}

static inline void add(struct slice_sum *restrict sum, const struct slice_counts *restrict counts,
                       int sign)
{
    for (size_t i = 0; i < SLICE_KINDS; i++)
        sum->slices[i] += sign * counts->slices[i];
    for (size_t i = 0; counts->slices[FREE_IN_LAYOUTS] && i < COUNT_SLOTS; i++)
        sum->spare[i] += sign * counts->spare[i];
}

static bool is_full(const struct counted_slices *node)
{
    static const uint8_t none[COUNT_SLOTS];

    return node->is_plain && memcmp(node->counts.by_size, none, sizeof none) == 0;
}

static void refresh_node(void *slice_totals, uint32_t node)
{
    struct slice_totals *all = slice_totals;
    struct counted_slices *own = &all->nodes[node];
    bool was_full = is_full(own);

    add(&all->sums[own->type], &own->counts, -1);
    own->type = mig_node_status(all->cluster, node)->type;
    if (all->changes->obstacles[node] == NO_CAUSE &&
        mig_node_service(all->cluster, node) == MIG_IN_SERVICE)
        own->is_plain = slice_counts_of_node(all->cluster, node, &own->counts);
    else
        *own = (struct counted_slices){0};
    add(&all->sums[own->type], &own->counts, 1);
    if (!was_full || !is_full(own))
        change_log_add(&all->notable, node);
}

void slice_totals_catch_up(struct slice_totals *totals)
{
    node_changes_catch_up(totals->changes, &totals->seen, refresh_node, totals);
}
