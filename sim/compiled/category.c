#include "sim/compiled/category.h"

#include "migpolicy/supply.h"
#include "sim/compiled/gangs.h"
#include "sim/results/result.h"

/* One nvidia.com/gpu is a whole GPU if any node serves it so, though it weighs less on others. */
static bool offers_whole_gpus(const struct mig_cluster *cluster)
{
    for (uint32_t node = 0; node < mig_node_count(cluster); node++)
        if (mig_node_status(cluster, node)->gpu_count &&
            mig_node_stock(cluster, node, MIG_GPU_RESOURCE).allocatable ==
                mig_node_status(cluster, node)->gpu_count)
            return true;
    return false;
}

static int64_t units_asked(const struct mig_cluster *cluster, const struct mig_request *request,
                           bool has_whole_gpus)
{
    const struct mig_request_spec *spec = mig_request_spec(request);

    if (has_whole_gpus && spec->want_count == 1 && !spec->wants->share &&
        g_str_equal(spec->wants->resource, MIG_GPU_RESOURCE))
        return spec->wants->count * MIG_GPU_UNITS;
    return mig_request_units(cluster, request);
}

static const char *size_key(wide_t units)
{
    char text[24];

    if (units < MIG_GPU_UNITS)
        return g_intern_static_string(units ? SIZE_BELOW_ONE : SIZE_NONE);
    g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT,
               (int64_t)((units + MIG_GPU_UNITS - 1) / MIG_GPU_UNITS));
    return g_intern_string(text);
}

static const char *size_of_gang(const struct compiled *compiled, const struct gang *gang)
{
    wide_t units = 0;

    for (const struct gang_part *part = gang->parts; part < gang->parts + gang->part_count; part++)
        units += (wide_t)part->count * compiled->shapes[part->shape].units;
    return size_key(units);
}

static guint hash_category(gconstpointer key)
{
    const struct category *category = key;

    return (mig_request_id(category->request) * 31 + g_direct_hash(category->team)) * 31 +
           g_direct_hash(category->size);
}

static gboolean same_category(gconstpointer a, gconstpointer b)
{
    const struct category *first = a;
    const struct category *second = b;

    return first->request == second->request && first->team == second->team &&
           first->size == second->size;
}

void shapes_weigh(struct compiled *compiled)
{
    bool has_whole_gpus = offers_whole_gpus(compiled->cluster);
    g_autofree int64_t *known = g_new0(int64_t, compiled->request_count + 1); /* Plus one. */

    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        const struct mig_request *request = compiled->shapes[i].pod.request;
        int64_t *units = request ? &known[mig_request_id(mig_request_base(request))] : NULL;

        if (units && !*units)
            *units = units_asked(compiled->cluster, request, has_whole_gpus) + 1;
        compiled->shapes[i].units = units ? *units - 1 : 0;
    }
}

void categories_assign(struct compiled *compiled)
{
    g_autoptr(GHashTable) known = g_hash_table_new(hash_category, same_category);

    for (struct compiled_shape *shape = compiled->shapes;
         shape < compiled->shapes + compiled->shape_count; shape++) {
        shape->category = compiled->shapes[shape->origin].category;
        if (!shape->pod.request || shape->category)
            continue;

        struct category wanted = {.request = mig_request_base(shape->pod.request),
                                  .team = g_intern_string(shape_team(shape->source)),
                                  .size = shape->gang ? size_of_gang(compiled, shape->gang)
                                                      : size_key(shape->units)};

        shape->category = g_hash_table_lookup(known, &wanted);
        if (!shape->category) {
            wanted.number = compiled->categories->len;
            shape->category = g_memdup2(&wanted, sizeof wanted);
            g_hash_table_add(known, shape->category);
            g_ptr_array_add(compiled->categories, shape->category);
        }
    }
}
