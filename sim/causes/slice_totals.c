#include "sim/causes/slice_totals.h"

#include <string.h>

#include "migpolicy/health.h"

struct change_log node_log_create(const struct engine *engine)
{
    struct change_log log;

    if (!change_log_init(&log, mig_node_count(engine->cluster)))
        require_memory(MIG_NO_MEMORY);
    arena_own(engine->arena, log.ring, free);
    return log;
}

struct slice_totals *slice_totals_create(const struct engine *engine)
{
    return ARENA_MAKE(
        engine->arena, struct slice_totals, engine->cluster, engine->nodes,
        ARENA_NEW(engine->arena, struct counted_slices, mig_node_count(engine->cluster)),
        ARENA_NEW(engine->arena, struct slice_sum, mig_type_count(engine->cluster)),
        node_log_create(engine));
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

void slice_totals_refresh(void *slice_totals, uint32_t node)
{
    struct slice_totals *all = slice_totals;
    struct counted_slices *own = &all->nodes[node];
    bool was_full = is_full(own);

    add(&all->sums[own->type], &own->counts, -1);
    own->type = mig_node_status(all->cluster, node)->type;
    if (all->records[node].obstacle == NO_CAUSE &&
        mig_node_service(all->cluster, node) == MIG_IN_SERVICE)
        own->is_plain = slice_counts_of_node(all->cluster, node, &own->counts);
    else
        *own = (struct counted_slices){0};
    add(&all->sums[own->type], &own->counts, 1);
    if (!was_full || !is_full(own))
        change_log_add(&all->notable, node);
}
