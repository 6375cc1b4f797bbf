#include "sim/engine/tenants.h"

static size_t list_tenants(void *data, uint32_t node, struct mig_tenant **out)
{
    const struct engine *engine = ((struct tenants *)data)->engine;
    GArray *tenants = ((struct tenants *)data)->list;
    bool has_recorded_starts = ((struct tenants *)data)->has_recorded_starts;
    size_t count = 0;

    if (engine->nodes[node].kubelet_is_stuck) /* It would not get round to deleting them. */
        return 0;
    FOR_EACH_POD_ON(pod, engine, node) {
        int64_t recorded_ms =
            has_recorded_starts ? shape_of(engine, pod)->traits->life.recorded_start_ms : 0;

        __builtin_prefetch(&shape_of(engine, pod)->pod.priority);
        if (count == tenants->len)
            g_array_set_size(tenants, 2 * tenants->len + 8);
        /* A recorded start lies before all that the run itself starts at that instant. */
        g_array_index(tenants, struct mig_tenant, count++) = (struct mig_tenant){
            &shape_of(engine, pod)->pod, pod->held, pod->accepted_ms,
            recorded_ms ? recorded_ms - INT64_MAX / 2 : (int64_t)pod->bind_order, pod};
    }
    *out = (void *)tenants->data;
    return count;
}

struct mig_tenancy tenancy_create(struct engine *engine, void *owner)
{
    bool has_recorded_starts = false;

    for (uint32_t i = 0; i < engine->compiled->shape_count; i++)
        has_recorded_starts |= engine->shapes[i].traits->life.recorded_start_ms != 0;
    return (struct mig_tenancy){engine->cluster, engine->scheduler, list_tenants,
                                ARENA_MAKE(engine->arena, struct tenants, engine, owner,
                                           arena_array(engine->arena, sizeof(struct mig_tenant)),
                                           has_recorded_starts)};
}
