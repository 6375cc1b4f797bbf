#define _GNU_SOURCE /* NOLINT: for strverscmp() */
#include "traces/nodes/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "migpolicy/cluster.h"
#include "migpolicy/parts.h"
#include "traces/input/nearest.h"
#include "traces/kube/slices.h"
#include "traces/nodes/labels.h"
#include "traces/nodes/mig_layout.h"
#include "traces/nodes/models.h"
#include "traces/nodes/node_file.h"
#include "traces/nodes/plugin_choice.h"
#include "traces/nodes/product_label.h"
#include "traces/nodes/topology.h"
#include "traces/resource_name.h"

#define HOSTNAME_LABEL "kubernetes.io/hostname"

struct mig_node_spec *inventory_node(const struct loader *loader, guint index)
{
    return &g_array_index(loader->nodes, struct mig_node_spec, index);
}

bool inventory_add(struct loader *loader, const struct mig_node_spec *node, struct location at,
                   GError **error)
{
    loader->gpu_count += node->gpu_count;
    if (loader->nodes->len == MAX_NODES || loader->gpu_count > MAX_GPUS)
        return INPUT_FAIL(error, at, "the cluster passes the limit of %s or %s",
                          COUNTED(MAX_NODES, "node"), COUNTED(MAX_GPUS, "GPU"));
    if (!g_hash_table_insert(loader->node_numbers, (gpointer)node->name,
                             GUINT_TO_POINTER(loader->nodes->len + 1)))
        return INPUT_FAIL(error, at, "there is already a node \"%s\"; give each its own name",
                          SHOWN(node->name));
    g_array_append_vals(loader->nodes, node, 1);
    return true;
}

bool inventory_add_described(struct loader *loader, const struct mig_node_spec *node,
                             const char *product, struct location at, GError **error)
{
    struct mig_node_spec copy = *node;
    struct mig_label labels[] = {{HOSTNAME_LABEL, node->name}, {PRODUCT_LABEL, NULL}};
    struct mig_counter *counters =
        ARENA_NEW(loader->arena, struct mig_counter, node->counter_count + 1);

    if (product && node->gpu_count) {
        const struct mig_product *known = mig_model_product(node->model, product);

        labels[1].value =
            arena_printf(loader->arena, "%s%s", known ? known->label : node->model->name,
                         product_label_suffix(node).text);
    }
    labels_add(loader->arena, &copy, labels, labels[1].value ? 2 : 1);
    for (size_t i = 0; i < node->counter_count; i++)
        counters[i] = node->counters[i];
    counters[copy.counter_count++] =
        (struct mig_counter){"ephemeral-storage", MIG_NO_LIMIT}; /* An earlier entry wins. */
    copy.counters = counters;
    return inventory_add(loader, &copy, at, error);
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct mig_node_spec *)a)->name,
                      ((const struct mig_node_spec *)b)->name);
}

void inventory_sort(struct loader *loader, guint first)
{
    if (first < loader->nodes->len)
        qsort(inventory_node(loader, first), loader->nodes->len - first,
              sizeof(struct mig_node_spec), by_name);
    for (guint i = first; i < loader->nodes->len; i++)
        g_hash_table_insert(loader->node_numbers, (gpointer)inventory_node(loader, i)->name,
                            GUINT_TO_POINTER(i + 1));
}

uint32_t inventory_find(const struct loader *loader, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(loader->node_numbers, name));

    return number ? number - 1 : MIG_NO_NODE;
}

const struct node_group *inventory_group(const struct loader *loader, struct field name,
                                         GError **error)
{
    struct nearest nearest = {.typed = name.text};

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (*name.text && g_str_equal(group->name, name.text))
            return group;
        nearest_offer(&nearest, group->name);
    }
    input_set_error(
        error, name.at,
        "the cluster has no node group \"%s\".%s Expected the name of an entry under cluster",
        SHOWN(name.text), nearest_hint(&nearest).text);
    return NULL;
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
        if (!inventory_add_described(loader, &node, group.product, at, error))
            return false;
    }
    slices_publish(loader, group.first);
    return true;
}

bool inventory_grow(struct loader *loader, struct node_group group, guint count, struct location at,
                    GError **error)
{
    guint number = 0;

    for (guint i = 0; i < loader->groups->len; i++)
        if (g_array_index(loader->groups, struct node_group, i).pattern == group.pattern)
            number += g_array_index(loader->groups, struct node_group, i).count;
    group.count = count;
    return add_group(loader, group, number, at, error);
}

int64_t inventory_joins_ms(const struct loader *loader, guint node)
{
    return node < loader->joins_ms->len ? g_array_index(loader->joins_ms, int64_t, node) : 0;
}

static bool read_counters(struct loader *loader, const struct value *map,
                          struct mig_node_spec *node, GError **error)
{
    struct mig_counter *counters =
        ARENA_NEW(loader->arena, struct mig_counter, map ? map->count : 0);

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

static bool read_group(struct loader *loader, const struct value *group, GError **error)
{
    struct mig_node_spec node = {
        .cpu_milli = MIG_NO_LIMIT, .memory_bytes = MIG_NO_LIMIT, .pod_limit = MIG_NO_LIMIT};
    const struct value *cpu = value_get(group, "cpu");
    const struct value *memory = value_get(group, "memory");
    const char *name = "node";
    int64_t count = 1;
    double price = NO_PRICE;

    if (!value_expect_keys(group,
                           KEYS("name", "count", "gpu", "gpus", "cpu", "memory", "pods",
                                "resources", "labels", "taints", "mig", "plugin_config", "topology",
                                "price", "ignore", "file"),
                           error) ||
        !value_get_text(group, "name", &name, error) ||
        !value_get_integer(group, "count", 0, MAX_NODES, &count, error) ||
        !value_get_integer(group, "pods", 0, INT32_MAX, &node.pod_limit, error) ||
        !value_get_real(group, "price", 0, MAX_PRICE, &price, error) ||
        (cpu && !field_cpu_milli(value_field(cpu), &node.cpu_milli, error)) ||
        (memory && !field_quantity(value_field(memory), &node.memory_bytes, error)) ||
        !read_counters(loader, value_get(group, "resources"), &node, error) ||
        !labels_read(loader->arena, value_get(group, "labels"), &node.labels, &node.label_count,
                     error) ||
        !taints_read(loader->arena, value_get(group, "taints"), &node.taints, &node.taint_count,
                     error) ||
        !read_gpus(loader, group, &node, error) || !read_plugin_config(loader, group, &node, error))
        return false;

    return add_group(loader,
                     (struct node_group){.name = name,
                                         .count = (guint)count,
                                         .pattern = arena_copy(loader->arena, &node, sizeof node),
                                         .product = value_text(group, "gpu", NULL),
                                         .price = price},
                     0, group->at, error);
}

static void warn_of_idle_gpus(const struct loader *loader, struct location at)
{
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = inventory_node(loader, i);

        if (node->claims_only && !node->slices && !node_is_closed(node) &&
            !mig_node_label(node, MIG_LABEL_SCHEME)) {
            input_warn(loader->warnings, at,
                       "node %s, and any like it, has GPUs by its labels but offers none, so they "
                       "count as stranded; if it runs the DRA driver, add its ResourceSlices",
                       SHOWN(node->name));
            return;
        }
    }
}

static bool read_entries(struct loader *loader, const struct value *cluster, GError **error)
{
    FOR_EACH_CHILD(entry, cluster) {
        loader->entry = entry;
        FOR_EACH_ITEM(name, value_get(entry, "ignore"))
            if (!value_expect(name, VALUE_TEXT, error))
                return false;
        if (!(value_get(entry, "file") ? node_file_read : read_group)(loader, entry, error))
            return false;
    }
    loader->entry = NULL;
    return true;
}

bool inventory_read(struct loader *loader, const struct value *cluster, GError **error)
{
    if (!value_expect(cluster, VALUE_LIST, error) || !read_entries(loader, cluster, error))
        return false;

    const struct node_group *group = (const void *)loader->groups->data; /* One for each entry. */
    guint described = loader->nodes->len;

    if (!slices_apply(loader, error))
        return false;
    inventory_sort(loader, described);
    FOR_EACH_CHILD(entry, cluster) {
        if (!group->pattern && !node_file_configure(loader, entry, group, error))
            return false;
        group++;
    }
    warn_of_idle_gpus(loader, cluster->at);
    return loader->nodes->len ||
           INPUT_FAIL(error, cluster->at, "the cluster has no node; expected at least one");
}
