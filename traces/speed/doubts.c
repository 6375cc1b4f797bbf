#include "traces/speed/doubts.h"

#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/speed/models.h"
#include "traces/speed/traits.h"

#define MOST_KINDS 64

struct kind {
    const struct mig_model *model;
    double speed;
    bool is_described; /* By a group, and not by a file. */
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

static const char *doubt_about(const struct loader *loader, const struct shape *shape,
                               const struct mig_model *reference, const struct kind *kind)
{
    if (!needs_ratio(loader, shape, kind->model))
        return NULL;
    if (!reference && kind->is_described && !shape->speed.measured_on)
        return arena_printf(loader->arena,
                            "pods do not say on which model their durations were measured, so they "
                            "run as fast on %s as on the file's nodes; give the workload entry "
                            "\"measured_on\"",
                            SHOWN(kind->model->name));
    if (!reference || g_str_equal(reference->name, kind->model->name) ||
        (kind->speed > 0 && shape->speed.reference_speed > 0))
        return NULL;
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
    const char *doubt = NULL;

    for (uint32_t i = 0; !doubt && i < shapes_count(loader->shapes); i++) {
        const struct shape *shape = shapes_get(loader->shapes, i);
        const char *name = shape->speed.measured_on;

        if (used && !used[i])
            continue;
        if (name && !g_hash_table_contains(models, name))
            g_hash_table_insert(models, (gpointer)name, (gpointer)models_lookup(loader, name));

        const struct mig_model *reference = name    ? g_hash_table_lookup(models, name)
                                            : group ? group->pattern->model
                                                    : NULL;

        for (guint j = 0; !doubt && j < kinds->len; j++)
            doubt = doubt_about(loader, shape, reference, &g_array_index(kinds, struct kind, j));
    }
    return doubt;
}
