#include "sim/supply/supplies.h"

/* Supplies that nobody holds are kept, up to so many nodes in all. */
#define MOST_IDLE_RECORDS 1000000

static void clear_supply(void *supply)
{
    request_supply_clear(supply);
}

struct supplies *supplies_create(struct compiled *compiled, struct arena *arena)
{
    uint32_t nodes = mig_node_count(compiled->cluster);
    struct supplies *supplies = ARENA_MAKE(
        arena, struct supplies,
        {.log = node_log_create(arena, nodes), .obstacles = ARENA_NEW(arena, enum cause, nodes)},
        .compiled = compiled, .arena = arena,
        .of_requests = arena_own_table(arena, g_hash_table_new(g_int64_hash, g_int64_equal)));

    for (uint32_t node = 0; node < nodes; node++)
        supplies->changes.obstacles[node] = NO_CAUSE;
    supplies->slice_totals = slice_totals_create(arena, compiled->cluster, &supplies->changes);
    return supplies;
}

static uint32_t base_id(const struct mig_pod *pod)
{
    return mig_request_id(mig_request_base(pod->request));
}

static void find_least_sizes(struct supplies *supplies)
{
    const struct compiled *compiled = supplies->compiled;

    supplies->least_sizes = ARENA_NEW(supplies->arena, struct pod_size, compiled->request_count);
    for (uint32_t i = 0; i < compiled->request_count; i++)
        supplies->least_sizes[i] = (struct pod_size){INT64_MAX, INT64_MAX};
    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        const struct mig_pod *pod = &compiled->shapes[i].pod;

        if (pod->request)
            supplies->least_sizes[base_id(pod)] =
                pod_size_least(supplies->least_sizes[base_id(pod)], pod_size_of(pod));
    }
}

static struct request_supply *add_supply(struct supplies *supplies, const struct mig_pod *pod)
{
    if (!supplies->least_sizes)
        find_least_sizes(supplies);
    return arena_own(supplies->arena,
                     ARENA_MAKE(supplies->arena, struct request_supply, supplies->compiled,
                                supplies->slice_totals, mig_pod_without_peers(*pod),
                                .least = supplies->least_sizes[base_id(pod)]),
                     clear_supply);
}

static struct request_supply *find_supply(struct supplies *supplies, uint32_t request,
                                          const struct mig_pod *pod)
{
    /* The halves are mixed, since GLib's hash of 64 bits may ignore the upper one. */
    uint32_t node = pod->bound ? pod->node + 2 : 0;
    gint64 key = (gint64)node << 32 | (request + node * UINT32_C(2654435761));
    struct request_supply *supply = g_hash_table_lookup(supplies->of_requests, &key);

    if (!supply)
        g_hash_table_insert(supplies->of_requests, arena_copy(supplies->arena, &key, sizeof key),
                            supply = add_supply(supplies, pod));
    return supply;
}

struct request_supply *supplies_of_pod(struct supplies *supplies, const struct mig_pod *pod)
{
    return find_supply(supplies, base_id(pod), pod);
}

struct request_supply *supplies_on_nodes(struct supplies *supplies, const struct mig_pod *pod,
                                         struct few_nodes nodes)
{
    struct request_supply *supply = add_supply(supplies, pod);

    supply->only = nodes;
    return supply;
}

struct request_supply *supplies_elsewhere(struct supplies *supplies, const struct mig_pod *pod)
{
    struct mig_pod barred = {pod->request, .bound = true, .node = MIG_NO_NODE};
    const struct mig_request *twin =
        compiled_unconstrained(supplies->compiled, mig_request_base(pod->request));
    struct request_supply *supply = find_supply(supplies, mig_request_id(twin), &barred);

    supply->least = (struct pod_size){0};
    return supply;
}

void supplies_hold(struct supplies *supplies, const struct pod_demand *demands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct request_supply *supply = demands[i].supply;

        supplies->idle_count -= supply->is_idle;
        supply->is_idle = false;
        supply->users++;
    }
}

void supplies_release(struct supplies *supplies, const struct pod_demand *demands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct request_supply *supply = demands[i].supply;

        if (--supply->users)
            continue;
        supply->is_idle = supplies->idle_count * supplies->changes.log.members < MOST_IDLE_RECORDS;
        supplies->idle_count += supply->is_idle;
        if (!supply->is_idle)
            request_supply_clear(supply);
    }
}

struct pod_demand *supplies_demands_of(struct supplies *supplies, uint32_t line)
{
    const struct compiled_shape *shapes = supplies->compiled->shapes;

    if (!supplies->of_lines)
        supplies->of_lines =
            ARENA_NEW(supplies->arena, struct pod_demand *, supplies->compiled->shape_count);
    if (supplies->of_lines[line])
        return supplies->of_lines[line];

    uint32_t count = line_part_count(&shapes[line]);
    struct pod_demand *demands = ARENA_NEW(supplies->arena, struct pod_demand, count);

    for (uint32_t i = 0; i < count; i++) {
        struct gang_part part = line_part(&shapes[line], i);
        const struct compiled_shape *shape = &shapes[part.shape];

        demands[i] =
            (struct pod_demand){supplies_of_pod(supplies, &shape->pod), pod_size_of(&shape->pod),
                                part.count, .on_own_nodes = shape->source->needs_own_node};
    }
    return supplies->of_lines[line] = demands;
}

struct pod_demand demand_of_bulk(const struct pod_demand *parts, uint32_t count)
{
    struct pod_demand bulk = demand_resized(parts, parts->size);

    for (uint32_t i = 1; i < count; i++) {
        if (parts[i].supply != bulk.supply)
            continue;
        bulk.size = pod_size_least(bulk.size, parts[i].size);
        bulk.together += parts[i].together;
        bulk.on_own_nodes &= parts[i].on_own_nodes;
    }
    return bulk;
}

bool demand_bulk_fits(const struct pod_demand *parts, uint32_t count)
{
    struct pod_demand bulk = demand_of_bulk(parts, count);

    return bulk.together == parts->together || demand_fits(&bulk);
}

bool supplies_may_hold(struct supplies *supplies, const struct gang *gang)
{
    struct pod_demand *parts = supplies_demands_of(supplies, gang->parts->shape);

    for (uint32_t i = 0; i < gang->part_count; i++)
        if (!demand_fits(&parts[i]))
            return false;
    return demand_bulk_fits(parts, gang->part_count);
}
