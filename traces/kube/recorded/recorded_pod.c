#include "traces/kube/recorded/recorded_pod.h"

#include "traces/kube/recorded/overfull_nodes.h"
#include "traces/loader/inventory.h"

struct shape recorded_pod_bound(struct loader *loader, uint32_t shape, const char *node)
{
    struct shape bound = *shapes_get(loader->shapes, shape);

    if (bound.life.controller != CONTROLLER_DAEMON_SET && bound.life.controller != CONTROLLER_NONE)
        bound.life.successor = shape + 1;
    bound.node = node;
    bound.admitted = true;
    return bound;
}

/* Its shape on another cluster than its own, to which its volumes are taken to move with it. */
static uint32_t recorded_pod_elsewhere(struct loader *loader, uint32_t shape)
{
    struct shape moved = *shapes_get(loader->shapes, shape);

    moved.volumes = NULL;
    return shapes_add(loader->shapes, &moved);
}

/* How long it would have run is not known, so it holds nothing unless the entry has a duration. */
static void cancel(const struct trace *trace, struct recorded_pod *pod)
{
    struct shape shape = *shapes_get(trace->loader->shapes, pod->shape);
    struct recorded_times *times = &pod->times;

    if (times->ended_ms > trace->from_ms)
        times->created_ms = MAX(times->created_ms, trace->from_ms);
    shape.life.has_timeout = true;
    shape.life.timeout_ms = CLAMP(times->ended_ms - times->created_ms, 0, TIME_LIMIT_MS);
    pod->shape = shapes_add(trace->loader->shapes, &shape);
    times->ended_ms = times->created_ms +
                      (times->created_ms < trace->from_ms ? 0 : MAX(trace->default_duration_ms, 0));
}

bool recorded_pod_add(struct trace *trace, struct recorded_pod pod, GError **error)
{
    struct loader *loader = trace->loader;
    const struct shape *shape = shapes_get(loader->shapes, pod.shape);
    bool is_daemon = shape->life.controller == CONTROLLER_DAEMON_SET;
    uint32_t node = pod.node ? inventory_find(loader, pod.node) : MIG_NO_NODE;

    if (is_daemon && pod.node && node == MIG_NO_NODE && loader->nodes->len) {
        intake_skip(trace->intake, "a DaemonSet's pod on a node that the cluster lacks");
        return true;
    }
    if (pod.node && node == MIG_NO_NODE && shape->volumes)
        pod.shape = recorded_pod_elsewhere(loader, pod.shape);

    bool stays = pod.node && (is_daemon ||
                              (node != MIG_NO_NODE &&
                               mig_check_constraints(shapes_request(loader->shapes, shape->request),
                                                     inventory_node(loader, node)) != MIG_FITS));
    bool is_there = stays && node != MIG_NO_NODE && pod.times.ended_ms == NOT_RECORDED;

    if (is_there &&
        !overfull_node_hold(trace, (struct occupant){pod.name, pod.line, pod.shape, node}, &stays,
                            error))
        return false;
    if (stays) {
        struct shape bound = recorded_pod_bound(loader, pod.shape, pod.node);

        pod.shape = shapes_add(loader->shapes, &bound);
    } else if (!pod.node && pod.was_deleted && pod.times.scheduled_ms == NOT_RECORDED &&
               pod.times.created_ms != NOT_RECORDED) {
        cancel(trace, &pod);
    }
    if (node != MIG_NO_NODE && !is_there && !pod.is_unproven &&
        (pod.times.ended_ms == NOT_RECORDED || pod.times.ended_ms > trace->from_ms) &&
        !overfull_node_check(trace, (struct occupant){pod.name, pod.line, pod.shape, node}, error))
        return false;
    return trace_add_recorded(trace, pod.name, pod.shape, pod.times, error);
}
