#include "sim/testbed.h"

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

static enum mig_status compile_shapes(struct testbed *testbed, const struct loader *loader)
{
    /* Three for each of the loader's requests: as the scheduler sees it, bound, and admitted. */
    g_autofree const struct mig_request **requests =
        g_new0(const struct mig_request *, 3 * (size_t)shapes_request_count(loader->shapes) + 1);

    for (uint32_t i = 0; i < testbed->shape_count; i++) {
        struct compiled_shape *shape = &testbed->shapes[i];
        const struct shape *source = shape->source = shapes_get(loader->shapes, i);
        const struct mig_request **request =
            &requests[3 * (size_t)source->request + (source->node != NULL) + source->admitted];

        if (!shape->pod_count)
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
        shape->can_run = !source->rejection &&
                         mig_cluster_next_fit(testbed->cluster, &shape->pod, 0) != MIG_NO_NODE;
    }
    return MIG_OK;
}

struct testbed *testbed_create(const struct loader *loader, const GArray *pods, GError **error)
{
    g_autoptr(Testbed) testbed = g_new0(struct testbed, 1);

    testbed->arena = arena_create();
    testbed->shape_count = shapes_count(loader->shapes);
    testbed->shapes = ARENA_NEW(testbed->arena, struct compiled_shape, testbed->shape_count);
    for (guint i = 0; i < pods->len; i++)
        testbed->shapes[pod_at(pods, i)->shape].pod_count++;

    enum mig_status status = mig_cluster_create((const void *)loader->nodes->data,
                                                loader->nodes->len, &testbed->cluster);

    if (status == MIG_OK)
        status = compile_shapes(testbed, loader);
    if (status == MIG_OK)
        return g_steal_pointer(&testbed);
    g_set_error(error, SIM_ERROR, 0, "cannot build the cluster: %s", mig_status_text(status));
    return NULL;
}

void testbed_destroy(struct testbed *testbed)
{
    if (!testbed)
        return;
    mig_cluster_destroy(testbed->cluster);
    arena_destroy(testbed->arena);
    g_free(testbed);
}
