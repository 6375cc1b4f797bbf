#include "traces/speed/doubts.h"

#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/speed/models.h"
#include "traces/speed/right_size.h"
#include "traces/speed/traits.h"

#define MOST_KINDS 64

struct kind {
    const struct mig_model *model;
    double speed;
    bool is_described; /* By a group, and not by a file. */
};

/* Where pods can run. It is looked into only when a warning depends on it. */
struct reach {
    const struct loader *loader;
    const GArray *kinds;
    struct arena *arena;
    struct mig_cluster *cluster;
    GHashTable *masks; /* From twice a request's number, plus 1 if it has a queue, to its kinds. */
};

static void add_kind(GArray *kinds, struct kind kind)
{
    for (guint i = 0; i < kinds->len; i++)
        if (g_array_index(kinds, struct kind, i).model == kind.model &&
            g_array_index(kinds, struct kind, i).speed == kind.speed)
            return;
    if (kinds->len < MOST_KINDS)
        g_array_append_val(kinds, kind);
}

/* A group without nodes counts, since a plan or an autoscaler may add some. */
static GArray *kinds_of_cluster(const struct loader *loader)
{
    GArray *kinds = g_array_new(false, false, sizeof(struct kind));

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (group->pattern && group->pattern->gpu_count)
            add_kind(kinds, (struct kind){group->pattern->model, group_speed(group, group->pattern),
                                          true});
        for (guint node = group->first; !group->pattern && node < group->first + group->count;
             node++)
            if (inventory_node(loader, node)->gpu_count)
                add_kind(kinds, (struct kind){inventory_node(loader, node)->model,
                                              inventory_speed(loader, node), false});
    }
    return kinds;
}

static uint64_t mask_of_kind(const GArray *kinds, const struct mig_model *model, double speed)
{
    for (guint i = 0; i < kinds->len; i++)
        if (g_array_index(kinds, struct kind, i).model == model &&
            g_array_index(kinds, struct kind, i).speed == speed)
            return UINT64_C(1) << i;
    return 0;
}

static uint64_t mask_of_node(const struct reach *reach, uint32_t node)
{
    return mask_of_kind(reach->kinds, inventory_node(reach->loader, node)->model,
                        inventory_speed(reach->loader, node));
}

static uint64_t find_kinds_in_reach(struct reach *reach, const struct mig_request_spec *spec)
{
    const struct loader *loader = reach->loader;
    struct mig_pod probe = {0};
    uint64_t mask = 0;

    if (!reach->cluster && mig_cluster_create((const void *)loader->nodes->data, loader->nodes->len,
                                              &reach->cluster) == MIG_OK)
        arena_own(reach->arena, reach->cluster, (GDestroyNotify)mig_cluster_destroy);
    if (!reach->cluster || mig_request_create(reach->cluster, spec, &probe.request) != MIG_OK)
        return UINT64_MAX;
    for (uint32_t node = mig_cluster_next_fit(reach->cluster, &probe, 0); node != MIG_NO_NODE;
         node = mig_cluster_next_fit(reach->cluster, &probe, node + 1))
        mask |= mask_of_node(reach, node);
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (group->pattern && !group->count &&
            mig_check_constraints(spec, group->pattern) == MIG_FITS)
            mask |= mask_of_kind(reach->kinds, group->pattern->model,
                                 group_speed(group, group->pattern));
    }
    return mask;
}

/* A flavor may add tolerations to a pod of a queue, and right-sizing may change its devices. */
static uint64_t kinds_in_reach(struct reach *reach, const struct shape *shape)
{
    static const struct mig_toleration any = {.any_value = true, .effect = MIG_EFFECT_ANY};
    const struct loader *loader = reach->loader;
    uint32_t node = shape->node ? inventory_find(loader, shape->node) : MIG_NO_NODE;
    gpointer key = GUINT_TO_POINTER(2 * shape->request + (shape->queue != NULL));
    uint64_t *mask = g_hash_table_lookup(reach->masks, key);
    uint64_t own = node == MIG_NO_NODE ? 0 : mask_of_node(reach, node);
    bool resizes = false;

    if (shape->node && !shape->life.successor)
        return own;
    if (mask)
        return own | *mask;

    struct mig_request_spec *spec =
        arena_copy(reach->arena, shapes_request(loader->shapes, shape->request), sizeof *spec);

    if (shape->queue) {
        spec->tolerations = &any;
        spec->toleration_count = 1;
    }
    if (right_size_is_wanted(value_get(loader->scenario, "right_size"), &resizes, NULL) && resizes)
        spec->want_count = 0;
    mask = ARENA_NEW(reach->arena, uint64_t, 1);
    *mask = find_kinds_in_reach(reach, spec);
    g_hash_table_insert(reach->masks, key, mask);
    return own | *mask;
}

static bool needs_ratio(const struct loader *loader, const struct shape *shape,
                        const struct mig_model *model)
{
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);
    const struct speed_table *table = shape->speed.table;
    bool accepts = !request->model_count;

    for (size_t i = 0; i < request->model_count; i++)
        accepts |= mig_model_is_called(model, request->models[i]);
    for (size_t i = 0; table && i < table->row_count; i++)
        accepts &= table->rows[i].model != model;
    return accepts && request->want_count;
}

static bool is_in_doubt(const struct loader *loader, const struct shape *shape,
                        const struct mig_model *reference, const struct kind *kind)
{
    if (!needs_ratio(loader, shape, kind->model))
        return false;
    if (!reference)
        return kind->is_described && !shape->speed.measured_on;
    return !g_str_equal(reference->name, kind->model->name) &&
           !(kind->speed > 0 && shape->speed.reference_speed > 0);
}

static const char *word_doubt(const struct loader *loader, const struct mig_model *reference,
                              const struct kind *kind)
{
    if (!reference)
        return arena_printf(loader->arena,
                            "pods do not say on which model their durations were measured, so they "
                            "run as fast on %s as on the file's nodes; give the workload entry "
                            "\"measured_on\"",
                            SHOWN(kind->model->name));
    return arena_printf(loader->arena,
                        "the speed of %s is unknown, so pods that were measured on %s run just as "
                        "fast on %s; give a cluster entry of that model its \"speed\" against an "
                        "H100 SXM",
                        SHOWN((kind->speed > 0 ? reference : kind->model)->name),
                        SHOWN(reference->name), SHOWN(kind->model->name));
}

const char *speed_doubt(const struct loader *loader, const bool *used)
{
    g_autoptr(GArray) kinds = kinds_of_cluster(loader);
    const struct node_group *group = reference_group(loader);
    g_autoptr(GHashTable) models = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Arena) arena = arena_create();
    struct reach reach = {loader, kinds, arena,
                          .masks = arena_own_table(arena, g_hash_table_new(NULL, NULL))};

    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++) {
        const struct shape *shape = shapes_get(loader->shapes, i);
        const char *name = shape->speed.measured_on;

        if (used && !used[i])
            continue;
        if (name && !g_hash_table_contains(models, name))
            g_hash_table_insert(models, (gpointer)name, (gpointer)models_lookup(loader, name));

        const struct mig_model *reference = name    ? g_hash_table_lookup(models, name)
                                            : group ? group->pattern->model
                                                    : NULL;

        for (guint j = 0; j < kinds->len; j++) {
            const struct kind *kind = &g_array_index(kinds, struct kind, j);

            if (is_in_doubt(loader, shape, reference, kind) &&
                (!used || kinds_in_reach(&reach, shape) >> j & 1))
                return word_doubt(loader, reference, kind);
        }
    }
    return NULL;
}
