#include "traces/loader/movability.h"

#include "traces/loader/inventory.h"

#define SYSTEM_POD_STAYS_MS 3600000

void movability_protect_node(struct loader *loader, const char *name, const char *reason)
{
    if (!loader->protected_nodes)
        loader->protected_nodes = arena_table(loader->arena, NULL);
    g_hash_table_insert(loader->protected_nodes, (gpointer)name, (gpointer)reason);
}

static const char *lasting_reason(const struct loader *loader, const struct shape *shape,
                                  const struct shape *recreated, uint32_t node)
{
    enum controller controller = lifecycle_controller(&shape->life);

    if (shape->stays && !shape->life.stays_ms)
        return shape->stays;
    if (controller == CONTROLLER_NONE)
        return "no controller would recreate it";
    if (controller == CONTROLLER_DAEMON_SET)
        return "it belongs to a DaemonSet";
    if (shape->gang)
        return STAYS_WITH_GANG;
    if (recreated->node)
        return STAYS_ON_NAMED_NODE;
    return loader->protected_nodes && node < loader->nodes->len
               ? g_hash_table_lookup(loader->protected_nodes, inventory_node(loader, node)->name)
               : NULL;
}

struct movability movability_of(const struct loader *loader, uint32_t shape, uint32_t node,
                                int64_t held_ms)
{
    const struct shape *own = shapes_get(loader->shapes, shape);
    uint32_t recreated = own->life.successor ? own->life.successor - 1 : shape;
    const char *reason = lasting_reason(loader, own, shapes_get(loader->shapes, recreated), node);

    if (!reason && own->stays && held_ms < own->life.stays_ms)
        return (struct movability){own->stays, own->life.stays_ms - held_ms, recreated};
    return (struct movability){reason, 0, recreated};
}

struct movability movability_in_scale_down(const struct loader *loader, uint32_t shape,
                                           uint32_t node, int64_t held_ms)
{
    const struct shape *own = shapes_get(loader->shapes, shape);
    struct movability movability = movability_of(loader, shape, node, held_ms);

    if (own->life.is_safe_to_evict) {
        if (lifecycle_controller(&own->life) == CONTROLLER_NONE && !own->gang && !own->stays)
            movability.stays = NULL;
    } else if (own->life.blocks_scale_down) {
        movability.stays =
            "it has local data, or a controller that cluster-autoscaler does not know";
        movability.for_ms = 0;
    } else if (!movability.stays && !own->budget_count && held_ms < SYSTEM_POD_STAYS_MS &&
               g_str_equal(shape_namespace(own), "kube-system")) {
        movability.stays = "it is in kube-system, and has no disruption budget";
        movability.for_ms = SYSTEM_POD_STAYS_MS - held_ms;
    }
    return movability;
}
