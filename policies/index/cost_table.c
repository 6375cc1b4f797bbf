#include "policies/index/cost_table.h"

#include "policies/index/gpu_index.h"

#define COST_OF_NO_CUT INT64_MIN

struct cost_table {
    struct gpu_index *index;
    int64_t *cheapest[]; /* Per type: [state][profile], the cost of the best start. */
};

static int64_t *tabulate(struct mig_context *context, const struct mig_geometry *geometry)
{
    int64_t *cheapest =
        POOL_NEW(&context->pool, int64_t, (size_t)geometry->state_count * PROFILE_SLOTS);

    for (unsigned state = 0; cheapest && state < geometry->state_count; state++) {
        FOR_EACH_BIT(profile, geometry->states[state].cuttable) {
            int64_t *lowest = &cheapest[(size_t)state * PROFILE_SLOTS + profile];

            *lowest = INT64_MAX;
            FOR_EACH_BIT(start, geometry->states[state].starts[profile]) {
                struct mig_instance cut = {(uint8_t)profile, (uint8_t)start};
                uint16_t after = (uint16_t)mig_state_add(geometry, state, cut);
                int64_t cost = context->policy->cost(
                    geometry, (struct mig_move){(uint16_t)state, after, cut.profile, cut.start});

                *lowest = cost < *lowest ? cost : *lowest;
            }
        }
    }
    return cheapest;
}

struct cost_table *cost_table_create(struct mig_context *context)
{
    const struct mig_cluster *cluster = context->cluster;
    struct cost_table *table =
        pool_calloc(&context->pool, 1, sizeof *table + cluster->type_count * sizeof(int64_t *));

    if (!table)
        return NULL;
    table->index = gpu_index_create(context);
    for (uint32_t type = 0; type < cluster->type_count; type++)
        table->cheapest[type] = tabulate(context, cluster->types[type].geometry);
    return context->pool.failed ? NULL : table;
}

static int64_t cheapest_cut(const void *data, const struct gpu_group_key *gpu, struct need need)
{
    const struct cost_table *table = data;
    const int64_t *cheapest = &table->cheapest[gpu->type][(size_t)gpu->state * PROFILE_SLOTS];
    int64_t lowest = INT64_MAX;

    if (need.share)
        return gpu->state == MIG_EMPTY_STATE ? cheapest[MIG_WHOLE_GPU] : COST_OF_NO_CUT;
    if (gpu->spare & need.profiles)
        return COST_OF_NO_CUT;
    FOR_EACH_BIT(profile, gpu->available & need.profiles)
        lowest = cheapest[profile] < lowest ? cheapest[profile] : lowest;
    return lowest;
}

uint32_t cost_table_place(struct cost_table *table, struct mig_context *context,
                          const struct mig_pod *pod)
{
    if (!pod->request->device_count)
        return mig_next_fit(context, pod, 0);
    return gpu_index_cheapest(table->index, context, pod, cheapest_cut, table);
}

size_t cost_pick(struct mig_context *context, const struct mig_decision *so_far,
                 const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    const struct mig_geometry *geometry = mig_node_geometry(context->cluster, so_far->node);
    int64_t lowest = INT64_MAX;
    size_t best = 0;

    (void)nth_replica;
    for (size_t i = 0; i < count; i++) {
        struct mig_move move = options[i].move;
        int64_t cost =
            move.before == move.after ? COST_OF_NO_CUT : context->policy->cost(geometry, move);

        if (cost < lowest) {
            lowest = cost;
            best = i;
        }
    }
    return best;
}
