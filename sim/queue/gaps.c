#include "sim/queue/gaps.h"

#include "migpolicy/supply.h"

struct gap {
    uint32_t node;
    uint32_t pods;      /* By all but CPU and memory. */
    int64_t slots_free; /* The node's when they were counted, which falls with each new pod. */
};

void gaps_begin(struct gaps *gaps, struct pod_size least)
{
    gaps->found_count = gaps->next_node = 0;
    gaps->least.cpu_milli = least.cpu_milli;
    gaps->least.memory_bytes = least.memory_bytes;
}

static struct gap gap_on(const struct gaps *gaps, const struct engine *engine, uint32_t node)
{
    struct gap gap = {node, 0, mig_node_status(engine->cluster, node)->pod_slots_free};
    struct mig_supply supply;

    if (!gaps->members) {
        gap.pods = mig_scheduler_fits(engine->scheduler, &gaps->least, node);
        return gap;
    }
    mig_node_supply(engine->cluster, gaps->least.request, node, &supply);
    gap.pods = MIN(MIN(supply.pods, supply.room), gaps->are_on_own_nodes ? 1 : gaps->members);
    return gap;
}

static bool find_another(struct gaps *gaps, const struct engine *engine)
{
    if (gaps->next_node != MIG_NO_NODE)
        gaps->next_node = mig_cluster_next_fit(engine->cluster, &gaps->least, gaps->next_node);
    if (gaps->next_node == MIG_NO_NODE)
        return false;
    if (gaps->found_count == gaps->capacity) {
        struct gap *old = gaps->found;

        gaps->capacity = 2 * gaps->capacity + 2;
        gaps->found = ARENA_NEW(engine->arena, struct gap, gaps->capacity);
        for (uint32_t i = 0; i < gaps->found_count; i++)
            gaps->found[i] = old[i];
    }
    gaps->found[gaps->found_count++] = gap_on(gaps, engine, gaps->next_node++);
    return true;
}

bool gaps_may_take(struct gaps *gaps, struct engine *engine, struct reservation *reservation,
                   struct pod_size size, bool is_long)
{
    uint32_t pods = 0;

    for (uint32_t i = 0; i < gaps->found_count || find_another(gaps, engine); i++) {
        struct gap *gap = &gaps->found[i];
        const struct mig_node_status *status = mig_node_status(engine->cluster, gap->node);

        if (size.cpu_milli > status->cpu_free_milli ||
            size.memory_bytes > status->memory_free_bytes)
            continue;
        if (gap->slots_free != status->pod_slots_free)
            *gap = gap_on(gaps, engine, gap->node);
        if (!gap->pods)
            continue;
        if (is_long && reservation->is_reserved[gap->node] &&
            (!gaps->may_share ||
             (gaps->is_foreseen &&
              !reservation_may_share(engine, reservation, gaps->line, size, gap->node))))
            continue;
        pods += pods_that_fit(gap->pods, size,
                              (struct pod_size){status->cpu_free_milli, status->memory_free_bytes});
        if (pods >= gaps->members)
            return true;
    }
    return false;
}
