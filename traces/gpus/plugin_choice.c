#include "traces/gpus/plugin_choice.h"

#include "traces/loader/config_file.h"
#include "traces/model/node.h"

#define CONFIG_LABEL "nvidia.com/device-plugin.config"

static const struct config_kind plugin_kind = {
    .mark = "version",
    .pattern = "\\A(?!.*mig-configs).*\\b(version|flags|sharing)\\b",
    .in_helm = KEYS("devicePlugin config data", "config map"),
};

struct plugin_choice {
    const struct value *value;
    struct config_source source;
    const char *for_all; /* These two name configs, or are NULL. */
    const char *fallback;
    bool is_operator;
    bool sets_strategy;   /* The chart passes MIG_STRATEGY to the plugin, which beats any config. */
    bool states_strategy; /* And that is not just the Operator's default. */
    unsigned strategy;
};

static bool read_values(struct plugin_choice *choice, GError **error)
{
    const struct value *values = choice->source.values;

    choice->is_operator = !value_get(values, "config") && !value_get(values, "migStrategy");

    const struct value *config =
        value_path(values, choice->is_operator ? "devicePlugin config" : "config");
    const struct value *strategy =
        value_path(values, choice->is_operator ? "mig strategy" : "migStrategy");
    const char *config_map = unless_empty(value_text(config, "name", NULL));

    if (!value_expect_keys(value_get(values, "mig"), KEYS("strategy"), error))
        return false;
    if (config_map && !choice->source.configs->count)
        return INPUT_FAIL(error, config->at,
                          "the plugin's configs are in the ConfigMap \"%s\"; add that to this "
                          "file, after a line \"---\"",
                          SHOWN(config_map));
    if (!choice->fallback)
        choice->fallback = unless_empty(value_text(config, "default", NULL));
    choice->strategy = MIG_STRATEGY_SINGLE;
    choice->states_strategy = strategy && (strategy->kind != VALUE_TEXT || *strategy->text);
    choice->sets_strategy = strategy ? choice->states_strategy : choice->is_operator;
    return !choice->states_strategy ||
           field_choice(value_field(strategy), strategy_names, &choice->strategy, error);
}

const struct plugin_choice *plugin_choice_read(struct loader *loader, const struct value *value,
                                               GError **error)
{
    g_autoptr(GString) key = g_string_new("configs");
    struct plugin_choice choice = {.value = value};

    value_append_key(key, value);
    if (memo_find(loader, key->str))
        return memo_find(loader, key->str);
    if ((value_get(value, "file") &&
         !value_expect_keys(value, KEYS("file", "key", "default"), error)) ||
        !value_get_text(value, "key", &choice.for_all, error) ||
        !value_get_text(value, "default", &choice.fallback, error) ||
        !config_file_list(loader, value, &plugin_kind, &choice.source, error) ||
        (choice.source.values && !read_values(&choice, error)))
        return NULL;
    return memo_keep(loader, key->str, &choice, sizeof choice);
}

static bool has_config(const struct plugin_choice *choice, const char *name)
{
    FOR_EACH_CHILD(config, choice->source.configs)
        if (g_str_equal(config->name, name))
            return true;
    return false;
}

static bool is_node_of_operator(const struct mig_node_spec *node)
{
    return node_has_label_prefix(node, "nvidia.com/gpu.deploy.");
}

static bool read_named(struct loader *loader, const struct plugin_choice *choice, const char *name,
                       struct plugin_config *out, GError **error)
{
    g_autofree char *key = g_strdup_printf("config %p %s", (const void *)choice, name ? name : "");
    const struct plugin_config *known = memo_find(loader, key);

    if (known) {
        *out = *known;
        return true;
    }

    const struct value *root =
        config_file_pick(loader, &choice->source, choice->value, &plugin_kind, name, error);

    if (!root || !plugin_config_read(loader, root, out, error))
        return false;
    memo_keep(loader, key, out, sizeof *out);
    return true;
}

/* As the plugin's config-manager chooses. A lone config outside a chart is meant for every node. */
static bool pick_config(struct loader *loader, const struct plugin_choice *choice,
                        const struct mig_node_spec *node, struct plugin_config *out, GError **error)
{
    const char *label = unless_empty(mig_node_label(node, CONFIG_LABEL));
    size_t count = choice->source.configs->count;

    if (choice->for_all || (count <= 1 && !choice->source.values))
        return read_named(loader, choice, choice->for_all ? choice->for_all : choice->fallback, out,
                          error);
    if (!count) /* Values without configs, or a bare config with the Operator's strategy in it. */
        return (!value_get(choice->source.values, "sharing") &&
                !value_get(choice->source.values, "flags")) ||
               plugin_config_read(loader, choice->source.values, out, error);
    if (label || choice->fallback)
        return read_named(loader, choice, label ? label : choice->fallback, out, error);
    if (choice->is_operator || is_node_of_operator(node)) {
        input_warn(loader->warnings, choice->value->at,
                   "plugin_config names no default, so nodes without the label " CONFIG_LABEL
                   " get none of its configs, as under the GPU Operator; {file: PATH, default: "
                   "NAME} gives them one");
        return true;
    }
    return read_named(loader, choice, has_config(choice, "default") ? "default" : NULL, out, error);
}

bool plugin_choice_pick(struct loader *loader, const struct plugin_choice *choice,
                        const struct mig_node_spec *node, struct plugin_config *out, GError **error)
{
    enum mig_strategy in_force = choice->strategy;

    *out = (struct plugin_config){0};
    if (!pick_config(loader, choice, node, out, error))
        return false;
    if (choice->states_strategy ||
        (is_node_of_operator(node) && labelled_strategy(node, &in_force)) ||
        choice->sets_strategy) {
        out->settings.strategy = in_force;
        out->names_strategy = true;
    }
    return !out->uses_mps || !out->names_strategy || out->settings.strategy != MIG_STRATEGY_MIXED ||
           INPUT_FAIL(error, choice->value->at,
                      "the device plugin does not start with MPS and the mixed strategy; use "
                      "timeSlicing, or another strategy");
}

bool plugin_choice_apply(struct loader *loader, const struct plugin_choice *choice,
                         struct mig_node_spec *node, struct plugin_use *use, GError **error)
{
    struct plugin_config config;

    if (!choice)
        return true;
    if (!plugin_choice_pick(loader, choice, node, &config, error))
        return false;
    plugin_config_apply(loader, &config, node);
    use->asks_to_share |= config.settings.shared_count > 0;
    use->shares = use->shares || (config.settings.shared_count && plugin_shares_a_device(node));
    return true;
}

void plugin_choice_warn_if_idle(struct loader *loader, const struct value *value,
                                struct plugin_use use)
{
    if (use.asks_to_share && !use.shares)
        input_warn(
            loader->warnings, value->at,
            "these nodes have none of the resources that plugin_config shares, so nothing on "
            "them is shared");
}
