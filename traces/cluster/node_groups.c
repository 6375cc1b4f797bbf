#include "traces/cluster/node_groups.h"

#include "traces/cluster/autoscale.h"
#include "traces/cluster/prices.h"
#include "traces/gpus/mig_layout.h"
#include "traces/gpus/plugin_choice.h"
#include "traces/gpus/topology.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/requests/labels.h"
#include "traces/requests/resource_name.h"

struct mig_node_spec node_described(const struct loader *loader, const struct mig_node_spec *node,
                                    const char *product)
{
    struct mig_node_spec copy = *node;
    struct mig_label labels[] = {{HOSTNAME_LABEL, node->name}, {PRODUCT_LABEL, NULL}};

    if (product && node->gpu_count) {
        const struct mig_product *known = mig_model_product(node->model, product);

        labels[1].value =
            arena_printf(loader->arena, "%s%s", known ? known->label : node->model->name,
                         product_label_suffix(node).text);
    }
    labels_add(loader->arena, &copy, labels, labels[1].value ? 2 : 1);
    node_add_counter(loader->arena, &copy, (struct mig_counter){"ephemeral-storage", MIG_NO_LIMIT});
    return copy;
}

bool node_add_described(struct loader *loader, const struct mig_node_spec *node,
                        const char *product, struct location at, GError **error)
{
    struct mig_node_spec whole = node_described(loader, node, product);

    return inventory_add(loader, &whole, at, error);
}

/* The nodes' names end in the numbers from `number` on. */
static bool add_group(struct loader *loader, struct node_group group, guint number,
                      struct location at, GError **error)
{
    struct mig_node_spec node = *group.pattern;

    group.first = loader->nodes->len;
    g_array_append_val(loader->groups, group);
    for (guint i = 0; i < group.count; i++) {
        node.name = arena_printf(loader->arena, "%s-%u", group.name, number + i);
        if (!node_add_described(loader, &node, group.product, at, error))
            return false;
    }
    if (group.autoscale)
        g_array_set_size(loader->joins_ms, loader->nodes->len);
    for (guint i = node_group_start_count(&group); i < group.count; i++)
        g_array_index(loader->joins_ms, int64_t, group.first + i) = JOINS_ON_DEMAND;
    slices_publish(loader, group.first);
    return true;
}

bool node_group_grow(struct loader *loader, struct node_group group, guint count,
                     struct location at, GError **error)
{
    guint number = 0;

    for (guint i = 0; i < loader->groups->len; i++)
        if (g_array_index(loader->groups, struct node_group, i).pattern == group.pattern)
            number += g_array_index(loader->groups, struct node_group, i).count;
    group.count = count;
    group.autoscale = NULL;
    return add_group(loader, group, number, at, error);
}

static bool read_counters(struct loader *loader, const struct value *map,
                          struct mig_node_spec *node, GError **error)
{
    struct mig_counter *counters = ARENA_NEW(loader->arena, struct mig_counter, value_count(map));

    if (!value_expect(map, VALUE_MAP, error))
        return false;
    node->counters = counters;
    FOR_EACH_CHILD(entry, map) {
        struct mig_counter *counter = &counters[node->counter_count++];
        struct resource_name resource;

        if (!resource_name_read(loader, entry->name, entry->at, &resource, error) ||
            !field_quantity(value_field(entry), &counter->amount, error))
            return false;
        if (resource.kind != RESOURCE_COUNTER)
            return INPUT_FAIL(error, entry->at,
                              "resources lists \"%s\"; it is for other things, such as rdma/hca. "
                              "Use the keys cpu, memory, gpu and mig",
                              SHOWN(entry->name));
        if (!resource_check_counted_gpu(loader, resource.name, entry->at, error))
            return false;
        counter->resource = resource.name;
    }
    return true;
}

static bool read_gpus(struct loader *loader, const struct value *group, struct mig_node_spec *node,
                      GError **error)
{
    const struct value *gpu = value_get(group, "gpu");
    const struct value *mig = value_get(group, "mig");
    int64_t count = !gpu ? 0
                    : mig && mig->kind == VALUE_LIST
                        ? (int64_t)MIN(mig->count, MIG_MAX_GPUS_PER_NODE)
                        : 1;

    if (!value_get_integer(group, "gpus", 0, MIG_MAX_GPUS_PER_NODE, &count, error))
        return false;
    node->gpu_count = (unsigned)count;
    if (!gpu)
        return (!count && (!mig || g_str_equal(mig->text, "off"))) ||
               INPUT_FAIL(error, group->at,
                          "a node group with gpus or mig needs \"gpu\", the model, such as "
                          "H100-SXM5-80GB");
    node->model = models_find(loader, value_field(gpu), error);
    return node->model && (!mig || mig_layout_read(loader, mig, gpu->text, node, error)) &&
           topology_read(loader->arena, value_get(group, "topology"), node, error);
}

static bool read_plugin_config(struct loader *loader, const struct value *group,
                               struct mig_node_spec *node, GError **error)
{
    const struct value *value = value_get(group, "plugin_config");
    const struct plugin_choice *choice = value ? plugin_choice_read(loader, value, error) : NULL;
    struct plugin_use use = {0};

    if (value && !choice)
        return false;
    if (!node->gpu_count)
        return true;
    if (!plugin_choice_apply(loader, choice, node, &use, error))
        return false;
    plugin_choice_warn_if_idle(loader, value, use);
    return plugin_check(loader, node, (value ? value : group)->at, error);
}

bool node_group_read(struct loader *loader, const struct value *group, GError **error)
{
    struct mig_node_spec node = {
        .cpu_milli = MIG_NO_LIMIT, .memory_bytes = MIG_NO_LIMIT, .pod_limit = MIG_NO_LIMIT};
    const struct value *cpu = value_get(group, "cpu");
    const struct value *memory = value_get(group, "memory");
    const char *name = "node";
    int64_t count = 1;
    struct node_group terms = {0};

    if (!value_expect_keys(group,
                           KEYS("name", "count", "gpu", "gpus", "cpu", "memory", "pods",
                                "resources", "labels", "taints", "mig", "plugin_config", "topology",
                                "price", "spot", "speed", "autoscale", "ignore", "file"),
                           error) ||
        !value_get_text(group, "name", &name, error) ||
        !value_get_integer(group, "count", 0, MAX_NODES, &count, error) ||
        !value_get_integer(group, "pods", 0, INT32_MAX, &node.pod_limit, error) ||
        !prices_read(loader, group, &terms, error) ||
        (cpu && !field_cpu_milli(value_field(cpu), &node.cpu_milli, error)) ||
        (memory && !field_quantity(value_field(memory), &node.memory_bytes, error)) ||
        !read_counters(loader, value_get(group, "resources"), &node, error) ||
        !labels_read(loader->arena, value_get(group, "labels"), &node.labels, &node.label_count,
                     error) ||
        !taints_read(loader->arena, value_get(group, "taints"), &node.taints, &node.taint_count,
                     error) ||
        !read_gpus(loader, group, &node, error) || !read_plugin_config(loader, group, &node, error))
        return false;

    struct node_group read = {.name = name,
                              .count = (guint)count,
                              .pattern = arena_copy(loader->arena, &node, sizeof node),
                              .product = value_text(group, "gpu", NULL),
                              .speed = value_get(group, "speed"),
                              .price = terms.price,
                              .is_spot = terms.is_spot};

    return autoscale_read(loader, group, &read, error) &&
           add_group(loader, read, 0, group->at, error);
}
