#include "traces/history/old_pods.h"

#include "migpolicy/scheduler.h"
#include "traces/loader/inventory.h"

/* The nodes, with the old pods on them. */
struct first_places {
    struct mig_cluster *cluster;
    struct mig_scheduler *scheduler; /* NULL if the replay will have to say what is wrong. */
    GHashTable *requests;            /* From twice a request's number, plus 1 for DRA. */
};

DEFINE_LOADER_STATE(first_places, .requests = arena_own_table(arena, g_hash_table_new(NULL, NULL)))

bool was_running_at(struct recorded_times times, int64_t start_ms)
{
    int64_t since_ms = times.scheduled_ms >= 0 ? times.scheduled_ms : times.created_ms;

    return since_ms >= 0 && since_ms < start_ms &&
           (times.ended_ms == NOT_RECORDED || times.ended_ms > start_ms);
}

struct shape shape_on_node(const struct loader *loader, uint32_t shape, const char *node)
{
    struct shape bound = *shapes_get(loader->shapes, shape);

    if (bound.life.controller != CONTROLLER_DAEMON_SET && bound.life.controller != CONTROLLER_NONE)
        bound.life.successor = shape + 1;
    bound.node = node;
    bound.admitted = true;
    return bound;
}

static void destroy_places(void *data)
{
    struct first_places *places = data;

    mig_scheduler_destroy(places->scheduler);
    mig_cluster_destroy(places->cluster);
}

static bool open_places(struct loader *loader, struct first_places *places)
{
    if (places->cluster)
        return places->scheduler != NULL;

    const struct mig_node_spec *nodes =
        arena_copy(loader->arena, loader->nodes->data, loader->nodes->len * sizeof *nodes);

    if (mig_cluster_create(nodes, loader->nodes->len, &places->cluster) != MIG_OK)
        return false;
    arena_own(loader->arena, places, destroy_places);
    return mig_scheduler_create(
               places->cluster,
               &(struct mig_scheduler_spec){.placement = mig_builtin_find("best-fit")},
               &places->scheduler) == MIG_OK;
}

/* What it takes of a node, without its constraints; or NULL. */
static const struct mig_request *request_of(struct loader *loader, const struct shape *shape,
                                            bool uses_dra)
{
    static const struct mig_toleration any = {.any_value = true, .effect = MIG_EFFECT_ANY};
    struct first_places *places = first_places_of(loader);
    gpointer key = GUINT_TO_POINTER(2 * shape->request + uses_dra);
    const struct mig_request *request = g_hash_table_lookup(places->requests, key);

    if (request || !open_places(loader, places))
        return request;

    struct mig_request_spec *spec =
        arena_copy(loader->arena, shapes_request(loader->shapes, shape->request), sizeof *spec);

    spec->selector_count = spec->affinity_count = 0;
    spec->tolerations = &any;
    spec->toleration_count = 1;
    if (uses_dra)
        spec->want_count = spec->counter_count = 0;
    if (mig_request_create(places->cluster, spec, &request) != MIG_OK)
        return NULL;
    g_hash_table_insert(places->requests, key, (gpointer)request);
    return request;
}

/* Could a poor choice of devices leave the next old pod of the node no room? */
static bool can_fragment(const struct mig_node_spec *node, const struct mig_request_spec *request)
{
    return request->want_count &&
           (request->wants->share || node_gpus_in_mode(node, MIG_MODE_DYNAMIC));
}

static bool take_room(struct loader *loader, const struct shape *shape, uint32_t node,
                      bool uses_dra, struct mig_decision *decision)
{
    if (inventory_joins_ms(loader, node))
        return false;

    const struct first_places *places = first_places_of(loader);
    struct mig_pod pod = {.request = request_of(loader, shape, uses_dra),
                          .cpu_milli = shape->cpu_milli,
                          .memory_bytes = shape->memory_bytes,
                          .bound = true,
                          .node = node};

    return pod.request && mig_scheduler_decide(places->scheduler, &pod, decision) == MIG_OK &&
           mig_cluster_commit(places->cluster, &pod, decision) == MIG_OK;
}

bool old_pods_take_room(struct loader *loader, const struct shape *shape, uint32_t node)
{
    return take_room(loader, shape, node, false, &(struct mig_decision){0});
}

bool old_pod_put_on_node(struct trace *trace, uint32_t node, bool uses_dra, uint32_t *shape)
{
    struct loader *loader = trace->loader;
    const struct mig_node_spec *spec = inventory_node(loader, node);
    struct shape bound = shape_on_node(loader, *shape, spec->name);
    const struct mig_request_spec *request = shapes_request(loader->shapes, bound.request);
    struct mig_decision decision;

    trace->sees_single_nodes = true;
    if ((request->want_count && value_get(loader->entry, "as_mig")) ||
        !take_room(loader, &bound, node, uses_dra, &decision))
        return false;
    bound.life.is_old = true;
    bound.life.may_be_resized = bound.life.controller != CONTROLLER_DAEMON_SET && !uses_dra &&
                                mig_check_constraints(request, spec) == MIG_FITS;
    if (!uses_dra && can_fragment(spec, request))
        bound.held = &decision;
    *shape = shapes_add(loader->shapes, &bound);
    return true;
}
