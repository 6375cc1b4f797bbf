#include "traces/nodes/product_label.h"

#include <string.h>

#include "traces/nodes/labels.h"
#include "traces/nodes/plugin_config.h"

#define MIG_INFIX "-MIG-"
#define SHARED_SUFFIX "-SHARED"

struct product_label product_label_read(const char *label)
{
    if (!label || !*label)
        return (struct product_label){0};

    g_autofree char *product = g_strdup(label);
    bool is_shared = g_str_has_suffix(product, SHARED_SUFFIX);

    if (is_shared)
        product[strlen(product) - strlen(SHARED_SUFFIX)] = '\0';

    char *mig = strstr(product, MIG_INFIX);

    if (mig)
        *mig = '\0';
    return (struct product_label){g_intern_string(product),
                                  mig ? g_intern_string(mig + strlen(MIG_INFIX)) : NULL, is_shared};
}

struct phrase product_label_suffix(const struct mig_node_spec *node)
{
    const struct mig_plugin_config *plugin = node->plugin;
    struct phrase suffix = {""};
    bool any_is_whole = !node->gpus;

    if (!plugin)
        return suffix;
    for (unsigned i = 0; node->gpus && i < node->gpu_count; i++)
        any_is_whole |= node->gpus[i].mode != MIG_MODE_FIXED;
    if (plugin->strategy == MIG_STRATEGY_SINGLE && node->gpus && node->gpus->instance_count) {
        suffix = phrase_printf(MIG_INFIX "%s",
                               node->model->profiles[node->gpus->instances->profile].name);
        g_strdelimit(suffix.text, "+", '.');
    }
    if ((any_is_whole || *suffix.text) && !plugin->rename_shared &&
        plugin_replicas(plugin, MIG_GPU_RESOURCE) > 1)
        g_strlcat(suffix.text, SHARED_SUFFIX, sizeof suffix.text);
    return suffix;
}

void product_label_renew(struct arena *arena, const struct mig_node_spec *before,
                         struct mig_node_spec *node)
{
    const char *product = product_label_read(mig_node_label(node, PRODUCT_LABEL)).product;
    struct phrase suffix = product_label_suffix(node);

    if (!product || g_str_equal(suffix.text, product_label_suffix(before).text))
        return;

    struct mig_label label = {PRODUCT_LABEL, arena_printf(arena, "%s%s", product, suffix.text)};

    node->labels = NULL;
    node->label_count = 0;
    labels_add(arena, node, &label, 1);
    labels_add(arena, node, before->labels, before->label_count);
}
