#include "sim/tests/scanned_cause.h"

#include "migpolicy/health.h"
#include "migpolicy/peers.h"
#include "migpolicy/supply.h"

/* Sums over the nodes. The first five count pods. */
struct scan {
    int64_t fit;
    int64_t more_but_for[OBSTACLES];
    int64_t fit_elsewhere;
    int64_t with_devices;
    int64_t by_size;
    int64_t free_units;
    struct mig_want_supply amounts;
};

static int64_t pods_within(int64_t free, int64_t each)
{
    return each ? free / each : INT64_MAX;
}

static void scan_node(struct scan *scan, const struct engine *engine,
                      const struct compiled_shape *shape, uint32_t node)
{
    struct mig_pod pod = mig_pod_without_peers(shape->pod);
    const struct mig_node_status *status = mig_node_status(engine->cluster, node);
    bool is_permitted = mig_request_permits(pod.request, node) && (!pod.bound || pod.node == node);
    enum cause obstacle = engine->nodes[node].obstacle;
    struct mig_supply supply;

    mig_node_supply(engine->cluster,
                    is_permitted ? pod.request
                                 : compiled_unconstrained(engine->compiled, pod.request),
                    node, &supply);

    int64_t by_cpu = pods_within(status->cpu_free_milli, pod.cpu_milli);
    int64_t by_memory = pods_within(status->memory_free_bytes, pod.memory_bytes);
    int64_t room = MIN(MIN(by_cpu, by_memory), supply.room);
    bool serves = is_permitted && mig_request_allows(pod.request, node);
    int64_t fit = MIN(room, supply.pods);

    if (!is_permitted && mig_node_service(engine->cluster, node) == MIG_IN_SERVICE)
        scan->fit_elsewhere += fit;
    if (is_permitted && obstacle != NO_CAUSE)
        scan->more_but_for[obstacle] += MIN(room, supply.pods_if_repaired) - (serves ? fit : 0);
    if (!serves)
        return;
    scan->fit += fit;
    scan->with_devices += supply.pods;
    scan->by_size += supply.pods_by_size;
    scan->free_units += supply.free_units;
    scan->amounts.by_memory += supply.wants->by_memory;
    scan->amounts.by_compute += supply.wants->by_compute;
    scan->amounts.as_other_profiles += supply.wants->as_other_profiles;
}

static enum cause cause_by_obstacles(const struct scan *scan, int64_t pods)
{
    int64_t fit = scan->fit;

    for (enum cause obstacle = FIRST_OBSTACLE; obstacle < OBSTACLES; obstacle++)
        if (scan->fit + scan->more_but_for[obstacle] >= pods)
            return obstacle;
    for (enum cause obstacle = OBSTACLES; obstacle-- > FIRST_OBSTACLE;)
        if ((fit += scan->more_but_for[obstacle]) >= pods)
            return obstacle;
    return NO_CAUSE;
}

static enum cause cause_of_part(const struct engine *engine, const struct compiled_shape *shape,
                                int64_t pods, struct scan *scan)
{
    const struct mig_request *request = shape->pod.request;

    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++)
        scan_node(scan, engine, shape, node);

    int64_t wanted = pods * mig_want_amount(mig_request_spec(request)->wants);
    int64_t free = MIN(scan->amounts.by_memory, scan->amounts.by_compute);

    if (scan->fit >= pods)
        return CAUSE_QUEUE;
    if (cause_by_obstacles(scan, pods) != NO_CAUSE)
        return cause_by_obstacles(scan, pods);
    if (scan->with_devices >= pods)
        return CAUSE_CPU_MEMORY;
    if (scan->by_size >= pods)
        return CAUSE_GEOMETRY;
    if (free + scan->amounts.as_other_profiles >= wanted &&
        scan->free_units >= pods * mig_request_units(engine->cluster, request))
        return free >= wanted ? CAUSE_FRAGMENTATION : CAUSE_LAYOUT;
    return scan->fit + scan->fit_elsewhere >= pods ? CAUSE_CONSTRAINTS : CAUSE_CAPACITY;
}

static bool has_member(const struct engine *engine, const struct gang *gang, uint32_t part)
{
    FOR_EACH_MEMBER(member, engine, gang)
        if (shape_of(engine, member)->first_alike == part)
            return true;
    return false;
}

/* That of the part which is furthest from fitting. */
static enum cause cause_of_gang(const struct engine *engine, const struct gang *gang)
{
    enum cause worst = NO_CAUSE;
    int64_t free_units = 0;
    int64_t units = 0;

    for (const struct gang_part *part = gang->parts; part < gang->parts + gang->part_count;
         part++) {
        const struct compiled_shape *shape = &engine->shapes[part->shape];
        struct scan scan = {0};

        if (!has_member(engine, gang, part->shape))
            continue;

        enum cause cause = cause_of_part(engine, shape, part->count, &scan);

        if (gang->part_count == 1)
            return cause;
        if (cause != CAUSE_QUEUE && (worst == NO_CAUSE || cause > worst))
            worst = cause;
        free_units = MAX(free_units, scan.free_units);
        units += part->count * mig_request_units(engine->cluster, shape->pod.request);
    }
    if (worst == NO_CAUSE && gang_fits_without_peers(engine->compiled, gang))
        return CAUSE_QUEUE;
    if (worst == NO_CAUSE)
        worst = CAUSE_FRAGMENTATION;
    return worst >= CAUSE_CPU_MEMORY && worst <= CAUSE_LAYOUT && free_units < units ? CAUSE_CAPACITY
                                                                                    : worst;
}

static bool fits(const struct engine *engine, const struct compiled_shape *shape)
{
    if (shape->gang)
        return gang_fits(engine->compiled, shape->gang);
    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++)
        if (mig_cluster_check(engine->cluster, &shape->pod, node) == MIG_FITS)
            return true;
    return false;
}

enum cause scanned_cause(const struct engine *engine, const struct compiled_shape *shape)
{
    enum cause cause = shape->gang ? cause_of_gang(engine, shape->gang)
                                   : cause_of_part(engine, shape, 1, &(struct scan){0});

    return cause == CAUSE_QUEUE && !fits(engine, shape) ? CAUSE_CONSTRAINTS : cause;
}
