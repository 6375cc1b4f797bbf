#include "sim/compiled/compile.h"

#include <string.h>

#include "migpolicy/health.h"
#include "sim/compiled/category.h"
#include "sim/compiled/gangs.h"
#include "sim/compiled/peers.h"
#include "sim/compiled/variants.h"
#include "traces/loader/inventory.h"

static const struct shape_traits *traits_of(struct arena *arena, const struct shape *source,
                                            const struct shape_traits *likely, GHashTable *known)
{
    struct shape_traits traits;

    memset(&traits, 0, sizeof traits);
    traits.life = source->life;
    traits.speed.demand = source->speed.demand;
    traits.speed.idle = source->speed.idle;
    traits.speed.reference_speed = source->speed.reference_speed;
    traits.speed.table = source->speed.table;
    traits.gate = source->gate;
    traits.stall = source->stall;
    traits.first_choice = source->first_choice;
    traits.admitted = source->admitted;
    if (likely && memcmp((const char *)likely, (const char *)&traits, sizeof traits) == 0)
        return likely;

    g_autoptr(GBytes) key = g_bytes_new(&traits, sizeof traits);
    struct shape_traits *shared = g_hash_table_lookup(known, key);

    if (!shared)
        g_hash_table_insert(known, g_steal_pointer(&key),
                            shared = arena_copy(arena, &traits, sizeof traits));
    return shared;
}

static enum mig_status compile_shapes(struct compiled *compiled, const struct scenario *scenario)
{
    /* Each of the loader's requests has a form for pods that name a node, one for those that are
     * on it already, and one for each profile of the scheduler. */
    const struct loader *loader = scenario->loader;
    size_t forms = 3 + scenario->kube.profile_count;
    g_autofree const struct mig_request **requests =
        g_new0(const struct mig_request *, forms *shapes_request_count(loader->shapes) + 1);
    g_autofree bool *is_successor = g_new0(bool, compiled->shape_count + 1);
    g_autoptr(GHashTable) traits =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);

    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        compiled->shapes[i].source = shapes_get(loader->shapes, i);
        compiled->shapes[i].traits = traits_of(compiled->arena, compiled->shapes[i].source,
                                               i ? compiled->shapes[i - 1].traits : NULL, traits);
        compiled->shapes[i].origin = compiled->shapes[i].line = compiled->shapes[i].first_alike = i;
        if (compiled->shapes[i].pod_count && compiled->shapes[i].source->life.successor)
            is_successor[compiled->shapes[i].source->life.successor - 1] = true;
    }
    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        struct compiled_shape *shape = &compiled->shapes[i];
        const struct shape *source = shape->source;
        size_t form = source->node
                          ? source->admitted
                          : 2 + scheduler_config_profile(&scenario->kube, source->scheduler);
        const struct mig_request **request = &requests[forms * source->request + form];

        if (!shape->pod_count && !is_successor[i])
            continue;
        if (!*request) {
            struct mig_request_spec spec = *shapes_request(loader->shapes, source->request);

            if (source->node)
                compiled_bypass_scheduler(compiled, &spec, source->admitted);

            enum mig_status status = mig_request_create(compiled->cluster, &spec, request);

            if (status != MIG_OK)
                return status;
            compiled->request_count++;
        }
        shape->pod =
            (struct mig_pod){.request = *request,
                             .cpu_milli = source->cpu_milli,
                             .memory_bytes = source->memory_bytes,
                             .priority = source->priority,
                             .owner = source->owner,
                             .cpu_padding_milli = source->cpu_padding_milli,
                             .memory_padding_bytes = source->memory_padding_bytes,
                             .bound = source->node != NULL,
                             .node = source->node ? inventory_find(loader, source->node) : 0};
    }
    shapes_weigh(compiled);
    return MIG_OK;
}

static guint hash_pod(gconstpointer key)
{
    const struct mig_pod *pod = &((const struct compiled_shape *)key)->pod;

    return ((mig_request_id(pod->request) * 31 + g_int64_hash(&pod->cpu_milli)) * 31 +
            g_int64_hash(&pod->memory_bytes)) *
               31 +
           (guint)pod->priority + 7919 * pod->owner;
}

static gboolean queue_alike(gconstpointer a, gconstpointer b)
{
    const struct compiled_shape *shapes[] = {a, b};
    const struct mig_pod *first = &shapes[0]->pod;
    const struct mig_pod *second = &shapes[1]->pod;

    return first->request == second->request && first->cpu_milli == second->cpu_milli &&
           first->memory_bytes == second->memory_bytes && first->priority == second->priority &&
           first->owner == second->owner && first->cpu_padding_milli == second->cpu_padding_milli &&
           first->memory_padding_bytes == second->memory_padding_bytes &&
           shapes[0]->source->life.never_preempts == shapes[1]->source->life.never_preempts;
}

/* Shapes that ask for the same share a line, so teams change neither the order nor the speed. */
static void share_lines(struct compiled *compiled)
{
    g_autoptr(GHashTable) lines = g_hash_table_new(hash_pod, queue_alike);

    for (struct compiled_shape *shape = compiled->shapes;
         shape < compiled->shapes + compiled->shape_count; shape++) {
        if (!shape->pod.request || shape->gang || shape->follows || shape->pod.bound ||
            shape->source->rejection || shape->variant_count)
            continue;

        const struct compiled_shape *first = g_hash_table_lookup(lines, shape);

        if (first)
            shape->line = shape->first_alike = first->line;
        else
            g_hash_table_add(lines, shape);
    }
}

/* Gangs that ask for the same share one answer, which the first of them holds. */
static void find_those_that_fit_beside(struct compiled *compiled, const GPtrArray *peers)
{
    for (guint i = 0; i < compiled->gangs->len; i++) {
        const struct gang *gang = compiled->gangs->pdata[i];
        struct compiled_shape *line = &compiled->shapes[gang->parts->shape];

        if (line->gang == gang && !line->can_run && !line->variant_count)
            line->can_run = gang_fits(compiled, gang) || peers_could_admit(compiled, line, peers);
    }
    for (struct compiled_shape *shape = compiled->shapes;
         shape < compiled->shapes + compiled->shape_count; shape++) {
        if (shape->gang || shape != &compiled->shapes[shape->line])
            shape->can_run = compiled->shapes[shape->line].can_run;
        else if (shape->pod.request && !shape->can_run && !shape->variant_count &&
                 (!shape->source->rejection || shape->source->life.name_is_taken))
            shape->can_run =
                mig_cluster_next_fit(compiled->cluster, &shape->pod, 0) != MIG_NO_NODE ||
                peers_could_admit(compiled, shape, peers);
    }
}

/* A pod that needs a peer can run if some peer can, which may need one in turn. */
static void find_those_that_fit(struct compiled *compiled)
{
    g_autoptr(GPtrArray) peers = peers_that_can_run(compiled);
    guint before = 0;

    do {
        before = peers->len;
        find_those_that_fit_beside(compiled, peers);
        g_ptr_array_unref(peers);
        peers = peers_that_can_run(compiled);
    } while (peers->len > before);
}

static enum mig_status expect_layouts(const struct compiled *compiled,
                                      const struct scenario *scenario)
{
    enum mig_status status = MIG_OK;

    for (guint i = 0; i < scenario->events->len; i++) {
        const struct event *event = event_at(scenario, i);

        for (size_t at = 0; event->layouts && status == MIG_OK && at < event->node_count; at++)
            if (event->layouts[at].gpu_count)
                status = mig_cluster_expect_layout(compiled->cluster, &event->layouts[at]);
    }
    return status;
}

static void try_every_layout(struct compiled *compiled, const struct scenario *scenario)
{
    find_those_that_fit(compiled);
    for (guint i = 0; i < scenario->events->len; i++) {
        const struct event *event = event_at(scenario, i);

        for (size_t at = 0; event->layouts && at < event->node_count; at++)
            mig_cluster_set_layout(compiled->cluster, event->nodes[at], &event->layouts[at]);
        if (event->layouts)
            find_those_that_fit(compiled);
    }
    for (guint i = 0; i < scenario->events->len; i++) {
        const struct event *event = event_at(scenario, i);

        for (size_t at = 0; event->layouts && at < event->node_count; at++)
            mig_cluster_set_layout(
                compiled->cluster, event->nodes[at],
                &g_array_index(scenario->loader->nodes, struct mig_node_spec, event->nodes[at]));
    }
}

struct compiled *compiled_create(const struct scenario *scenario, const GArray *pods,
                                 GError **error)
{
    g_autoptr(Compiled) compiled = g_new0(struct compiled, 1);
    const struct loader *loader = scenario->loader;

    compiled->arena = arena_create();
    compiled->takes_no_shortcuts = scenario->takes_no_shortcuts;
    compiled->gangs = arena_pointers(compiled->arena);
    compiled->categories = g_ptr_array_new_with_free_func(g_free);
    compiled->shape_count = shapes_count(loader->shapes);
    compiled->shapes =
        arena_alloc_lines(compiled->arena, compiled->shape_count * sizeof *compiled->shapes);
    for (guint i = 0; i < pods->len; i++)
        compiled->shapes[pod_at(pods, i)->shape].pod_count++;

    enum mig_status status = mig_cluster_create((const void *)loader->nodes->data,
                                                loader->nodes->len, &compiled->cluster);

    if (status == MIG_OK && !(compiled->trial = mig_trial_create(compiled->cluster)))
        status = MIG_NO_MEMORY;
    if (status == MIG_OK)
        status = expect_layouts(compiled, scenario);
    if (status == MIG_OK)
        status = compile_shapes(compiled, scenario);
    if (status == MIG_OK) {
        workloads_form(compiled, loader, pods);
        if (!variants_add(compiled, error))
            return NULL;
        status = peers_compile(compiled);
    }
    if (status != MIG_OK) {
        g_set_error(error, SIM_ERROR, 0, "cannot build the cluster: %s", mig_status_text(status));
        return NULL;
    }
    compiled->unconstrained =
        ARENA_NEW(compiled->arena, const struct mig_request *, compiled->request_count);
    compiled->unconstrained_by_needs = arena_table(compiled->arena, g_free);
    gangs_form(compiled, pods);
    share_lines(compiled);
    categories_assign(compiled);
    try_every_layout(compiled, scenario);
    variants_sum_up(compiled);
    for (struct compiled_shape *shape = compiled->shapes;
         shape < compiled->shapes + compiled->shape_count; shape++)
        shape->can_run &= !shape->follows || compiled->shapes[shape->follows->parts->shape].can_run;
    return g_steal_pointer(&compiled);
}
