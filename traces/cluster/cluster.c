#include "traces/cluster/cluster.h"

#include "migpolicy/parts.h"
#include "traces/cluster/alibaba_nodes.h"
#include "traces/cluster/node_groups.h"
#include "traces/cluster/prices.h"
#include "traces/gpus/mig_layout.h"
#include "traces/input/objects.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/kube/nodes/description.h"
#include "traces/kube/nodes/node_objects.h"
#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/requests/labels.h"
#include "traces/speed/models.h"
#include "traces/speed/recorded.h"

static bool read_hints(struct loader *loader, const struct value *entry, struct node_hints *hints,
                       GError **error)
{
    const struct value *gpu = value_get(entry, "gpu");
    const struct value *config = value_get(entry, "plugin_config");

    hints->product = gpu ? gpu->text : NULL;
    return (!gpu || models_find(loader, value_field(gpu), error)) &&
           value_get_integer(entry, "gpus", 1, MIG_MAX_GPUS_PER_NODE, &hints->gpus, error) &&
           labels_read(loader->arena, value_get(entry, "labels"), &hints->labels,
                       &hints->label_count, error) &&
           (!config || (hints->configs = plugin_choice_read(loader, config, error)) != NULL);
}

static bool read_list(struct loader *loader, struct stream *stream, const struct node_hints *hints,
                      GError **error)
{
    struct location at = loader->entry->at;
    guint first = loader->nodes->len;

    if (hints->product || hints->gpus)
        return INPUT_FAIL(error, at,
                          "gpu and gpus are for a file of Node objects; %s states its own",
                          stream->path);
    if (!alibaba_nodes_read(loader, stream, error))
        return false;
    for (guint i = first; hints->label_count && i < loader->nodes->len; i++)
        labels_add(loader->arena, inventory_node(loader, i), hints->labels, hints->label_count);
    slices_publish(loader, first);
    return loader->nodes->len > first || INPUT_FAIL(error, at, "%s lists no node", stream->path);
}

/* Add the file's nodes, and their group. */
static bool node_file_read(struct loader *loader, const struct value *entry, GError **error)
{
    struct node_hints hints = {0};
    struct node_group group = {.name = "", .first = loader->nodes->len};

    if (!value_expect_keys(entry,
                           KEYS("file", "name", "labels", "mig", "plugin_config", "gpu", "gpus",
                                "price", "prices", "spot", "speed", "ignore"),
                           error) ||
        !value_get_text(entry, "name", &group.name, error) ||
        !read_hints(loader, entry, &hints, error))
        return false;

    g_autoptr(Stream) stream = loader_open(loader, value_get(entry, "file"), error);

    if (!stream || !(stream_describes_nodes(stream) || stream_holds_objects(stream)
                         ? node_objects_read
                         : read_list)(loader, stream, &hints, error))
        return false;
    group.count = loader->nodes->len - group.first;
    group.speed = value_get(entry, "speed");
    group.file = arena_own(loader->arena, g_filename_display_basename(stream->path), g_free);
    if (!prices_read(loader, entry, &group, error))
        return false;
    g_array_append_val(loader->groups, group);
    return true;
}

/* The device plugin has no dynamic MIG, so no strategy is kept. Pods name their profile. */
static void allow_dynamic_mig(struct loader *loader, struct mig_node_spec *node, struct location at)
{
    if (!node_gpus_in_mode(node, MIG_MODE_DYNAMIC) || !node->plugin ||
        node->plugin->strategy == MIG_STRATEGY_MIXED)
        return;
    if (product_label_read(mig_node_label(node, PRODUCT_LABEL)).profile)
        input_warn(loader->warnings, at,
                   "with dynamic MIG, nvidia.com/gpu is a whole GPU also on the nodes where it was "
                   "an instance");
    plugin_config_apply(
        loader,
        &(struct plugin_config){.settings.strategy = MIG_STRATEGY_MIXED, .names_strategy = true},
        node);
}

static bool has_mig(struct loader *loader, const struct mig_node_spec *node)
{
    return node->gpu_count && models_find_or_add(loader, node->model->name)->profile_count;
}

static bool lay_out(struct loader *loader, const struct value *mig, struct mig_node_spec *node,
                    GError **error)
{
    const char *product = product_label_read(mig_node_label(node, PRODUCT_LABEL)).product;

    if (!mig_layout_read(loader, mig, product, node, error))
        return false;
    node->claims_only = false;
    allow_dynamic_mig(loader, node, mig->at);
    return true;
}

/* Give them the entry's `mig` and `plugin_config`, once every ResourceSlice has been applied. */
static bool node_file_configure(struct loader *loader, const struct value *entry,
                                const struct node_group *group, GError **error)
{
    const struct value *mig = value_get(entry, "mig");
    const struct value *config = value_get(entry, "plugin_config");
    const struct plugin_choice *choice = config ? plugin_choice_read(loader, config, error) : NULL;
    struct plugin_use use = {0};
    bool any_has_mig = false;

    if (config && !choice)
        return false;
    if (mig || config)
        recorded_nodes_keep(loader);
    for (guint i = group->first; (mig || config) && i < group->first + group->count; i++) {
        struct mig_node_spec *node = inventory_node(loader, i);
        struct mig_node_spec before = *node;
        bool gets_layout = mig && has_mig(loader, node);

        if (!node->gpu_count)
            continue;
        any_has_mig |= gets_layout;
        if ((gets_layout && !lay_out(loader, mig, node, error)) ||
            !plugin_choice_apply(loader, choice, node, &use, error))
            return false;
        /* A node that is left as it was does run its plugin, even if it has lost some devices. */
        if ((gets_layout || !before.plugin || before.plugin->strategy != node->plugin->strategy ||
             plugin_uses_mps(loader, node->plugin)) &&
            !plugin_check(loader, node, (config ? config : mig)->at, error))
            return false;
        product_label_renew(loader->arena, &before, node);
        if (gets_layout || (mig && !node->slices))
            slices_publish_node(loader, node);
    }
    plugin_choice_warn_if_idle(loader, config, use);
    return !mig || any_has_mig ||
           INPUT_FAIL(error, mig->at, "mig is set, but no node of the file has a GPU with MIG");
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
        if (!loader_check_ignore(entry, error) ||
            !(value_get(entry, "file") ? node_file_read : node_group_read)(loader, entry, error))
            return false;
    }
    loader->entry = NULL;
    return true;
}

bool cluster_read(struct loader *loader, const struct value *cluster, GError **error)
{
    if (!value_expect(cluster, VALUE_LIST, error) || !read_entries(loader, cluster, error))
        return false;

    const struct node_group *group = (const void *)loader->groups->data; /* One for each entry. */
    guint described = loader->nodes->len;

    if (!slices_apply(loader, error))
        return false;
    inventory_sort(loader, described);
    FOR_EACH_CHILD(entry, cluster) {
        if (!group_speed_check(loader, group, error) ||
            (!group->pattern && !node_file_configure(loader, entry, group, error)))
            return false;
        group++;
    }
    warn_of_idle_gpus(loader, cluster->at);
    return loader->nodes->len || loader->is_snapshot ||
           INPUT_FAIL(error, cluster->at, "the cluster has no node; expected at least one");
}
