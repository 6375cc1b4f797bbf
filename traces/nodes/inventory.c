#include "traces/nodes/inventory.h"

#include "migpolicy/cluster.h"
#include "traces/input/nearest.h"
#include "traces/kube/node_objects.h"
#include "traces/kube/slices.h"
#include "traces/nodes/alibaba_nodes.h"
#include "traces/nodes/labels.h"
#include "traces/nodes/mig_layout.h"
#include "traces/nodes/models.h"
#include "traces/nodes/plugin_config.h"
#include "traces/nodes/topology.h"
#include "traces/resource_name.h"

#define HOSTNAME_LABEL "kubernetes.io/hostname"
#define PRODUCT_LABEL "nvidia.com/gpu.product"

static struct mig_node_spec *node_at(const struct loader *loader, guint index)
{
    return &g_array_index(loader->nodes, struct mig_node_spec, index);
}

/* Where a key is in both lists, the node's present value stays. */
static void add_labels(struct loader *loader, struct mig_node_spec *node,
                       const struct mig_label *labels, size_t count)
{
    struct mig_label *all = ARENA_NEW(loader->arena, struct mig_label, node->label_count + count);
    size_t total = 0;

    for (; total < node->label_count; total++)
        all[total] = node->labels[total];
    for (size_t i = 0; i < count; i++)
        if (!mig_node_label(node, labels[i].key))
            all[total++] = labels[i];
    node->labels = all;
    node->label_count = total;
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

        labels[1].value = known ? known->label : node->model->name;
    }
    add_labels(loader, &copy, labels, labels[1].value ? 2 : 1);
    for (size_t i = 0; i < node->counter_count; i++)
        counters[i] = node->counters[i];
    counters[copy.counter_count++] =
        (struct mig_counter){"ephemeral-storage", MIG_NO_LIMIT}; /* An earlier entry wins. */
    copy.counters = counters;
    return inventory_add(loader, &copy, at, error);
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

bool inventory_grow(struct loader *loader, struct node_group group, guint count, struct location at,
                    GError **error)
{
    struct mig_node_spec node = *group.pattern;
    guint number = 0;

    for (guint i = 0; i < loader->groups->len; i++)
        if (g_array_index(loader->groups, struct node_group, i).pattern == group.pattern)
            number += g_array_index(loader->groups, struct node_group, i).count;
    group.first = loader->nodes->len;
    group.count = count;
    g_array_append_val(loader->groups, group);
    for (guint i = 0; i < count; i++) {
        node.name = arena_printf(loader->arena, "%s-%u", group.name, number + i);
        if (!inventory_add_described(loader, &node, group.product, at, error))
            return false;
    }
    slices_publish(loader, group.first);
    return true;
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

static bool read_plugin_config(struct loader *loader, const struct value *entry,
                               struct mig_node_spec *nodes, size_t count, GError **error)
{
    const struct value *value = value_get(entry, "plugin_config");
    const struct plugin_config *config = value ? plugin_config_read(loader, value, error) : NULL;

    for (size_t i = 0; config && i < count; i++)
        if (!plugin_config_apply(loader, config, &nodes[i], error))
            return false;
    if (config)
        plugin_config_warn_if_idle(loader, config, nodes, count);
    return config || !value;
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
                                "price", "file"),
                           error) ||
        !value_get_text(group, "name", &name, error) ||
        !value_get_integer(group, "count", 0, MAX_NODES, &count, error) ||
        !value_get_integer(group, "pods", 0, INT32_MAX, &node.pod_limit, error) ||
        !value_get_real(group, "price", 0, 1e12, &price, error) ||
        (cpu && !field_cpu_milli(value_field(cpu), &node.cpu_milli, error)) ||
        (memory && !field_quantity(value_field(memory), &node.memory_bytes, error)) ||
        !read_counters(loader, value_get(group, "resources"), &node, error) ||
        !labels_read(loader->arena, value_get(group, "labels"), &node.labels, &node.label_count,
                     error) ||
        !taints_read(loader->arena, value_get(group, "taints"), &node.taints, &node.taint_count,
                     error) ||
        !read_gpus(loader, group, &node, error) ||
        !read_plugin_config(loader, group, &node, 1, error))
        return false;

    return inventory_grow(
        loader,
        (struct node_group){.name = name,
                            .pattern = arena_copy(loader->arena, &node, sizeof node),
                            .product = value_text(group, "gpu", NULL),
                            .price = price},
        (guint)count, group->at, error);
}

/* Give `mig` to those of a file's nodes that have MIG, reading it once per model and GPU count. */
static bool lay_out_file_nodes(struct loader *loader, const struct value *mig, guint first,
                               GError **error)
{
    g_autoptr(GPtrArray) examples = g_ptr_array_new();

    for (guint i = first; i < loader->nodes->len; i++) {
        struct mig_node_spec *node = node_at(loader, i);
        const struct mig_node_spec *example = NULL;

        if (!node->gpu_count)
            continue;

        /* The real model, if one was made up for counted devices. */
        const struct mig_model *model = models_find_or_add(loader, node->model->name);

        if (!model->profile_count)
            continue;
        node->model = model;
        node->plugin = NULL; /* The labels described the old layout. */
        node->claims_only = false;
        for (guint j = 0; j < examples->len; j++) {
            const struct mig_node_spec *other = examples->pdata[j];

            if (other->model == node->model && other->gpu_count == node->gpu_count)
                example = other;
        }
        if (example)
            node->gpus = example->gpus;
        else if (mig_layout_read(loader, mig, mig_node_label(node, PRODUCT_LABEL), node, error))
            g_ptr_array_add(examples, node);
        else
            return false;
    }
    return examples->len ||
           INPUT_FAIL(error, mig->at, "mig is set, but no node of the file has a GPU with MIG");
}

static bool read_file(struct loader *loader, const struct value *entry, GError **error)
{
    const struct value *mig = value_get(entry, "mig");
    const struct mig_label *labels = NULL;
    size_t label_count = 0;
    guint first = loader->nodes->len;

    if (!value_expect_keys(entry, KEYS("file", "name", "labels", "mig", "plugin_config"), error) ||
        !value_expect(value_get(entry, "name"), VALUE_TEXT, error) ||
        !labels_read(loader->arena, value_get(entry, "labels"), &labels, &label_count, error))
        return false;

    g_autoptr(Stream) stream = loader_open(loader, value_get(entry, "file"), error);

    bool holds_objects = stream && stream_holds_objects(stream);

    if (!stream || !(holds_objects ? node_objects_read : alibaba_nodes_read)(loader, stream, error))
        return false;
    if (loader->nodes->len == first && !holds_objects)
        return INPUT_FAIL(error, entry->at, "%s lists no node", stream->path);
    for (guint i = first; label_count && i < loader->nodes->len; i++)
        add_labels(loader, node_at(loader, i), labels, label_count);
    if ((mig && !lay_out_file_nodes(loader, mig, first, error)) ||
        !read_plugin_config(loader, entry, loader->nodes->len ? node_at(loader, first) : NULL,
                            loader->nodes->len - first, error))
        return false;
    g_array_append_vals(loader->groups,
                        &(struct node_group){.name = value_text(entry, "name", ""),
                                             .first = first,
                                             .count = loader->nodes->len - first,
                                             .price = NO_PRICE},
                        1);
    if (mig || !holds_objects)
        slices_publish(loader, first);
    return true;
}

static void warn_of_idle_gpus(const struct loader *loader, struct location at)
{
    for (guint i = 0; i < loader->nodes->len; i++) {
        if (node_at(loader, i)->claims_only && !node_at(loader, i)->slices) {
            input_warn(loader->warnings, at,
                       "node %s, and any like it, has GPUs by its labels but offers none, so they "
                       "count as stranded; if it runs the DRA driver, add its ResourceSlices",
                       SHOWN(node_at(loader, i)->name));
            return;
        }
    }
}

bool inventory_read(struct loader *loader, const struct value *cluster, GError **error)
{
    if (!value_expect(cluster, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(entry, cluster)
        if (!(value_get(entry, "file") ? read_file : read_group)(loader, entry, error))
            return false;
    if (!slices_apply(loader, error))
        return false;
    warn_of_idle_gpus(loader, cluster->at);
    return loader->nodes->len ||
           INPUT_FAIL(error, cluster->at, "the cluster has no node; expected at least one");
}
