#include "sim/causes/line_waits.h"

#include "sim/causes/gang_cause.h"

struct probe {
    const struct mig_cluster *cluster;
    const struct mig_pod *pod;
    uint32_t node;
};

static void probe_node(void *data, uint32_t node)
{
    struct probe *probe = data;

    if (probe->node == MIG_NO_NODE &&
        mig_cluster_check(probe->cluster, probe->pod, node) == MIG_FITS)
        probe->node = node;
}

/* While a lone pod's peers stay as they are, only the nodes that have changed need a look. */
static bool still_fits_peers(const struct engine *engine, struct line_waits *own)
{
    struct probe probe = {engine->cluster, &engine->shapes[own->line].pod, MIG_NO_NODE};
    uint64_t peer_changes = engine->peer_changes[own->line];

    if (own->fitting_node != MIG_NO_NODE)
        probe_node(&probe, own->fitting_node);
    if (own->fitting_node != MIG_NO_NODE || own->seen_peer_changes != peer_changes)
        own->seen_changes = NEVER_CAUGHT_UP;
    if (probe.node == MIG_NO_NODE)
        node_changes_catch_up(&engine->supplies->changes, &own->seen_changes, probe_node, &probe);
    own->seen_peer_changes = peer_changes;
    own->fitting_node = probe.node;
    return probe.node != MIG_NO_NODE;
}

enum cause line_cause(const struct all_lines *all, struct line_waits *own)
{
    const struct engine *engine = all->engine;
    const struct compiled_shape *shape = &engine->shapes[own->line];
    enum cause cause = shape->gang
                           ? gang_cause(engine->compiled, shape->gang, own->demands, all->waiting)
                           : demand_cause(own->demands);

    if (cause != CAUSE_QUEUE || !shape->minds_peers)
        return cause;
    return (shape->gang ? gang_fits(engine->compiled, shape->gang) : still_fits_peers(engine, own))
               ? CAUSE_QUEUE
               : CAUSE_CONSTRAINTS;
}

enum cause line_cause_afresh(struct supplies *supplies, uint32_t line)
{
    struct compiled *compiled = supplies->compiled;
    const struct compiled_shape *shape = &compiled->shapes[line];
    struct pod_demand *demands = supplies_demands_of(supplies, line);

    supplies_hold(supplies, demands, line_part_count(shape));

    enum cause cause =
        shape->gang ? gang_cause(compiled, shape->gang, demands, NULL) : demand_cause(demands);

    supplies_release(supplies, demands, line_part_count(shape));
    if (cause != CAUSE_QUEUE || !shape->minds_peers)
        return cause;
    return (shape->gang ? gang_fits(compiled, shape->gang)
                        : mig_cluster_next_fit(compiled->cluster, &shape->pod, 0) != MIG_NO_NODE)
               ? CAUSE_QUEUE
               : CAUSE_CONSTRAINTS;
}
