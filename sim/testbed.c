#include "sim/testbed.h"

#include "migpolicy/health.h"
#include "sim/gangs.h"
#include "traces/nodes/inventory.h"

G_DEFINE_QUARK(migsim_simulation_error, sim_error)

/* A pod that names its node never meets the scheduler, which alone minds NoSchedule. */
static void bypass_scheduler(struct arena *arena, struct mig_request_spec *spec, bool admitted)
{
    struct mig_toleration *tolerations =
        ARENA_NEW(arena, struct mig_toleration, spec->toleration_count + 1);

    for (size_t i = 0; i < spec->toleration_count; i++)
        tolerations[i] = spec->tolerations[i];
    tolerations[spec->toleration_count++] = (struct mig_toleration){
        .any_value = true, .effect = admitted ? MIG_EFFECT_ANY : MIG_EFFECT_NO_SCHEDULE};
    spec->tolerations = tolerations;
    if (admitted)
        spec->selector_count = spec->affinity_count = 0;
}

static enum mig_status compile_shapes(struct testbed *testbed, const struct scenario *scenario)
{
    /* For each of the loader's requests: bound, admitted, and as each profile of the scheduler
     * sees it. */
    const struct loader *loader = scenario->loader;
    size_t forms = 3 + scenario->kube.profile_count;
    g_autofree const struct mig_request **requests =
        g_new0(const struct mig_request *, forms *shapes_request_count(loader->shapes) + 1);
    g_autofree bool *is_successor = g_new0(bool, testbed->shape_count + 1);

    for (uint32_t i = 0; i < testbed->shape_count; i++) {
        testbed->shapes[i].source = shapes_get(loader->shapes, i);
        testbed->shapes[i].line = testbed->shapes[i].stand_in = i;
        if (testbed->shapes[i].pod_count && testbed->shapes[i].source->life.successor)
            is_successor[testbed->shapes[i].source->life.successor - 1] = true;
    }
    for (uint32_t i = 0; i < testbed->shape_count; i++) {
        struct compiled_shape *shape = &testbed->shapes[i];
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
                bypass_scheduler(testbed->arena, &spec, source->admitted);

            enum mig_status status = mig_request_create(testbed->cluster, &spec, request);

            if (status != MIG_OK)
                return status;
            testbed->request_count++;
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
        shape->contested = source->life.name_is_taken;
    }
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

/* Whose a pod is must change neither its place nor the cost of a run. */
static void share_lines(struct testbed *testbed)
{
    g_autoptr(GHashTable) lines = g_hash_table_new(hash_pod, queue_alike);

    for (struct compiled_shape *shape = testbed->shapes;
         shape < testbed->shapes + testbed->shape_count; shape++) {
        if (!shape->pod.request || shape->gang || shape->follows || shape->pod.bound ||
            shape->source->rejection)
            continue;

        const struct compiled_shape *first = g_hash_table_lookup(lines, shape);

        if (first)
            shape->line = shape->stand_in = first->line;
        else
            g_hash_table_add(lines, shape);
    }
}

/* Gangs that ask for the same share one answer, which the first of them holds. */
static void find_those_that_fit(struct testbed *testbed)
{
    for (guint i = 0; i < testbed->gangs->len; i++) {
        const struct gang *gang = testbed->gangs->pdata[i];
        struct compiled_shape *line = &testbed->shapes[gang->parts->shape];

        if (line->gang == gang && !line->can_run)
            line->can_run = gang_fits(testbed, gang);
    }
    for (struct compiled_shape *shape = testbed->shapes;
         shape < testbed->shapes + testbed->shape_count; shape++) {
        if (shape->gang || shape != &testbed->shapes[shape->line])
            shape->can_run = testbed->shapes[shape->line].can_run;
        else if (shape->pod.request && !shape->can_run &&
                 (!shape->source->rejection || shape->contested))
            shape->can_run = mig_cluster_next_fit(testbed->cluster, &shape->pod, 0) != MIG_NO_NODE;
    }
}

static const struct event *event_at(const struct scenario *scenario, guint index)
{
    return &g_array_index(scenario->events, struct event, index);
}

static enum mig_status expect_layouts(const struct testbed *testbed,
                                      const struct scenario *scenario)
{
    enum mig_status status = MIG_OK;

    for (guint i = 0; i < scenario->events->len; i++) {
        const struct event *event = event_at(scenario, i);

        for (size_t at = 0; event->layouts && status == MIG_OK && at < event->node_count; at++)
            if (event->layouts[at].gpu_count)
                status = mig_cluster_expect_layout(testbed->cluster, &event->layouts[at]);
    }
    return status;
}

static void try_every_layout(struct testbed *testbed, const struct scenario *scenario)
{
    find_those_that_fit(testbed);
    for (guint i = 0; i < scenario->events->len; i++) {
        const struct event *event = event_at(scenario, i);

        for (size_t at = 0; event->layouts && at < event->node_count; at++)
            mig_cluster_set_layout(testbed->cluster, event->nodes[at], &event->layouts[at]);
        if (event->layouts)
            find_those_that_fit(testbed);
    }
    for (uint32_t i = 0; i < testbed->shape_count; i++)
        if (testbed->shapes[i].follows)
            testbed->shapes[i].can_run &=
                testbed->shapes[testbed->shapes[i].follows->parts->shape].can_run;
    for (guint i = 0; i < scenario->events->len; i++) {
        const struct event *event = event_at(scenario, i);

        for (size_t at = 0; event->layouts && at < event->node_count; at++)
            mig_cluster_set_layout(
                testbed->cluster, event->nodes[at],
                &g_array_index(scenario->loader->nodes, struct mig_node_spec, event->nodes[at]));
    }
}

struct testbed *testbed_create(const struct scenario *scenario, const GArray *pods, GError **error)
{
    g_autoptr(Testbed) testbed = g_new0(struct testbed, 1);
    const struct loader *loader = scenario->loader;

    testbed->arena = arena_create();
    testbed->gangs = g_ptr_array_new();
    testbed->categories = g_ptr_array_new_with_free_func(g_free);
    testbed->shape_count = shapes_count(loader->shapes);
    testbed->shapes = ARENA_NEW(testbed->arena, struct compiled_shape, testbed->shape_count);
    for (guint i = 0; i < pods->len; i++)
        testbed->shapes[pod_at(pods, i)->shape].pod_count++;

    enum mig_status status = mig_cluster_create((const void *)loader->nodes->data,
                                                loader->nodes->len, &testbed->cluster);

    if (status == MIG_OK)
        status = expect_layouts(testbed, scenario);
    if (status == MIG_OK)
        status = compile_shapes(testbed, scenario);
    if (status != MIG_OK) {
        g_set_error(error, SIM_ERROR, 0, "cannot build the cluster: %s", mig_status_text(status));
        return NULL;
    }
    testbed->unconstrained =
        ARENA_NEW(testbed->arena, const struct mig_request *, testbed->request_count);
    gangs_form(testbed, pods);
    share_lines(testbed);
    categories_assign(testbed);
    try_every_layout(testbed, scenario);
    return g_steal_pointer(&testbed);
}

void testbed_destroy(struct testbed *testbed)
{
    if (!testbed)
        return;
    mig_scheduler_destroy(testbed->plain_scheduler);
    mig_cluster_destroy(testbed->cluster);
    g_ptr_array_unref(testbed->gangs);
    g_ptr_array_unref(testbed->categories);
    arena_destroy(testbed->arena);
    g_free(testbed);
}

/* The input has been through these calls before, so only memory can be lacking. */
static void require(enum mig_status status)
{
    if (status != MIG_OK)
        g_error("%s", mig_status_text(status));
}

const struct mig_request *testbed_unconstrained(struct testbed *testbed,
                                                const struct mig_request *request)
{
    const struct mig_request **twin = &testbed->unconstrained[mig_request_id(request)];

    if (!*twin) {
        struct mig_request_spec spec = *mig_request_spec(request);

        bypass_scheduler(testbed->arena, &spec, true);
        spec.model_count = 0;
        require(mig_request_create(testbed->cluster, &spec, twin));
    }
    return *twin;
}

struct mig_scheduler *testbed_plain_scheduler(struct testbed *testbed)
{
    if (!testbed->plain_scheduler)
        require(mig_scheduler_create(
            testbed->cluster,
            &(struct mig_scheduler_spec){.placement = mig_builtin_find("best-fit")},
            &testbed->plain_scheduler));
    return testbed->plain_scheduler;
}
