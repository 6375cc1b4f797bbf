#include "traces/speed/models.h"

#include "traces/gpus/plugin_config.h"
#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"

/* docs/speed.md gives the source. A row for one product stands before its model's. */
static const struct {
    const char *model;
    const char *product;
    double speed;
} measured[] = {
    {"H100-SXM5-80GB", NULL, 1},
    {"B200-180GB", NULL, 1.74},
    {"H200-141GB", NULL, 1.2},
    {"H100-PCIe-80GB", NULL, 0.67},
    {"A100-SXM4-80GB", "NVIDIA-A100-80GB-PCIe", 0.57},
    {"A100-SXM4-80GB", NULL, 0.59},
    {"A100-SXM4-40GB", NULL, 0.46},
};

static bool is_product(const struct mig_model *model, const char *name, const char *label)
{
    const struct mig_product *product = name ? mig_model_product(model, name) : NULL;

    return product && g_str_equal(product->label, label);
}

double model_default_speed(const struct mig_model *model, const char *product)
{
    for (size_t i = 0; i < G_N_ELEMENTS(measured); i++)
        if (g_str_equal(model->name, measured[i].model) &&
            (!measured[i].product || is_product(model, product, measured[i].product)))
            return measured[i].speed;
    return 0;
}

static double stated_speed(const struct node_group *group, const struct mig_model *model)
{
    const struct value *speed = group ? group->speed : NULL;

    if (speed && speed->kind != VALUE_MAP)
        return g_ascii_strtod(speed->text, NULL);
    FOR_EACH_CHILD(row, speed)
        if (mig_model_is_called(model, row->name))
            return g_ascii_strtod(row->text, NULL);
    return 0;
}

double group_speed(const struct node_group *group, const struct mig_node_spec *node)
{
    if (!node->model)
        return 0;

    double stated = stated_speed(group, node->model);
    const char *product = group && group->product
                              ? group->product
                              : product_label_read(mig_node_label(node, PRODUCT_LABEL)).product;

    return stated > 0 ? stated : model_default_speed(node->model, product);
}

static bool group_has_model(const struct loader *loader, const struct node_group *group,
                            const struct mig_model *model)
{
    if (group->pattern)
        return group->pattern->model == model;
    for (guint i = group->first; i < group->first + group->count; i++) {
        const struct mig_model *own = inventory_node(loader, i)->model;

        if (own && g_str_equal(own->name, model->name))
            return true;
    }
    return false;
}

double model_speed(const struct loader *loader, const char *name)
{
    const struct mig_model *model = models_lookup(loader, name);
    double usual = model ? model_default_speed(model, name) : 0;

    for (guint i = 0; model && i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);
        double stated = stated_speed(group, model);
        bool names_it = stated > 0 && group->speed->kind == VALUE_MAP;

        if ((stated > 0 || usual > 0) && (names_it || group_has_model(loader, group, model)))
            return stated > 0 ? stated : usual;
    }
    return usual;
}

bool group_speed_check(const struct loader *loader, const struct node_group *group, GError **error)
{
    double speed = 0;

    if (group->speed && group->pattern && !group->pattern->model)
        return INPUT_FAIL(error, group->speed->at,
                          "speed is that of a group's GPUs, and this one has no \"gpu\"");
    if (group->speed && group->speed->kind != VALUE_MAP)
        return field_real(value_field(group->speed), LEAST_SPEED, MOST_SPEED, &speed, error);
    FOR_EACH_CHILD(row, group->speed)
        if (!models_find(loader, (struct field){"speed", row->name, row->at}, error) ||
            !field_real(value_field(row), LEAST_SPEED, MOST_SPEED, &speed, error))
            return false;
    return true;
}

static void settle_nodes(struct loader *loader, const struct node_group *group, guint first,
                         guint end)
{
    double *speeds = (double *)(void *)loader->speeds->data;

    for (guint i = first; i < end; i++)
        speeds[i] = group && group->pattern && i > first
                        ? speeds[first]
                        : group_speed(group, inventory_node(loader, i));
}

void node_speeds_settle(struct loader *loader)
{
    guint next = 0;

    if (!loader->speeds)
        loader->speeds = arena_array(loader->arena, sizeof(double));
    g_array_set_size(loader->speeds, loader->nodes->len);
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        /* Nodes that only ResourceSlices tell of are in no group. */
        settle_nodes(loader, NULL, next, group->first);
        next = group->first + group->count;
        settle_nodes(loader, group, group->first, next);
    }
    settle_nodes(loader, NULL, next, loader->nodes->len);
}
