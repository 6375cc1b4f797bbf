#include "traces/gpus/plugin_config.h"

#include <string.h>

#include "traces/gpus/mig_layout.h"
#include "traces/model/node.h"
#include "traces/requests/resource_name.h"

const char *const strategy_names[] = {"mixed", "single", "none", NULL};

static bool read_shared_resource(struct loader *loader, const struct value *entry,
                                 struct mig_shared_resource *shared, GError **error)
{
    const struct value *name = NULL;
    const struct value *replicas = NULL;
    struct resource_name resource;
    int64_t count = 0;

    if (!value_expect_keys(entry, KEYS("name", "replicas", "rename", "devices"), error) ||
        !value_require(entry, "name", &name, error) ||
        !value_require(entry, "replicas", &replicas, error) ||
        !resource_name_read(loader, name->text, name->at, &resource, error) ||
        !field_integer(value_field(replicas), 2, MIG_MAX_REPLICAS, &count, error))
        return false;
    if (resource.kind != RESOURCE_DEVICE || g_str_has_suffix(resource.name, MIG_SHARED_SUFFIX))
        return FIELD_FAIL(value_field(name), error, "nvidia.com/gpu or nvidia.com/mig-PROFILE");
    if (value_get(entry, "rename") || value_get(entry, "devices"))
        input_warn(loader->warnings, entry->at,
                   "rename and devices are ignored, as the device plugin ignores them");
    *shared = (struct mig_shared_resource){resource.name, (unsigned)count};
    return true;
}

static bool read_sharing(struct loader *loader, const struct value *sharing,
                         struct plugin_config *config, GError **error)
{
    struct mig_plugin_config *settings = &config->settings;
    const struct value *mps = value_get(sharing, "mps");
    const struct value *method = mps ? mps : value_get(sharing, "timeSlicing");
    const struct value *list = NULL;

    if (!method || (method->kind == VALUE_MAP && !method->count))
        return true;
    if (mps && value_get(sharing, "timeSlicing"))
        input_warn(loader->warnings, mps->at,
                   "with an mps section the device plugin ignores timeSlicing");
    config->uses_mps = settings->refuse_several_replicas = mps != NULL;
    if (!value_expect_keys(
            method, KEYS("resources", "renameByDefault", "failRequestsGreaterThanOne"), error) ||
        !value_get_boolean(method, "renameByDefault", &settings->rename_shared, error) ||
        !value_get_boolean(method, "failRequestsGreaterThanOne", &settings->refuse_several_replicas,
                           error) ||
        !value_require(method, "resources", &list, error) || !value_expect(list, VALUE_LIST, error))
        return false;
    if (!list->count)
        return INPUT_FAIL(error, list->at,
                          "resources is empty; expected entries with a name and replicas");

    struct mig_shared_resource *shared =
        ARENA_NEW(loader->arena, struct mig_shared_resource, list->count);

    settings->shared = shared;
    FOR_EACH_CHILD(entry, list) {
        struct mig_shared_resource *added = &shared[settings->shared_count++];

        if (!read_shared_resource(loader, entry, added, error))
            return false;
        for (const struct mig_shared_resource *other = shared; other < added; other++)
            if (other->resource == added->resource)
                return INPUT_FAIL(error, entry->at, "%s is listed twice; keep one",
                                  added->resource);
    }
    return true;
}

static bool read_flags(const struct value *flags, struct plugin_config *config, GError **error)
{
    unsigned strategy = MIG_STRATEGY_MIXED;
    unsigned packed = 0;

    if (!value_expect_keys(flags,
                           KEYS("migStrategy", "failOnInitError", "nvidiaDriverRoot",
                                "nvidiaDevRoot", "mpsRoot", "gdrcopyEnabled", "gdsEnabled",
                                "mofedEnabled", "useNodeFeatureAPI", "deviceDiscoveryStrategy",
                                "plugin", "gfd"),
                           error) ||
        !value_get_choice(flags, "migStrategy", strategy_names, &strategy, error) ||
        !value_get_choice(value_get(flags, "plugin"), "sharedDevicesAllocationPolicy",
                          KEYS("distributed", "packed"), &packed, error))
        return false;
    config->settings.strategy = strategy;
    config->settings.packed = packed;
    config->names_strategy = value_get(flags, "migStrategy") != NULL;
    return true;
}

bool plugin_config_read(struct loader *loader, const struct value *root, struct plugin_config *out,
                        GError **error)
{
    const struct value *sharing = value_get(root, "sharing");
    unsigned version = 0;

    if (!value_expect_keys(root, KEYS("version", "flags", "sharing", "resources", "imex", "mig"),
                           error) ||
        !value_get_choice(root, "version", KEYS("v1"), &version, error) ||
        !read_flags(value_get(root, "flags"), out, error) ||
        !value_expect_keys(sharing, KEYS("timeSlicing", "mps"), error) ||
        !read_sharing(loader, sharing, out, error))
        return false;
    if (value_get(root, "resources"))
        input_warn(loader->warnings, value_get(root, "resources")->at,
                   "the resources section is ignored, as the device plugin ignores it");
    return true;
}

bool labelled_strategy(const struct mig_node_spec *node, enum mig_strategy *out)
{
    const char *label = mig_node_label(node, "nvidia.com/mig.strategy");
    unsigned strategy = 0;

    if (!label || !field_choice((struct field){.text = label}, strategy_names, &strategy, NULL))
        return false;
    *out = strategy;
    return true;
}

unsigned plugin_replicas(const struct mig_plugin_config *settings, const char *resource)
{
    for (size_t i = 0; i < settings->shared_count; i++)
        if (g_str_equal(settings->shared[i].resource, resource))
            return settings->shared[i].replicas;
    return 1;
}

/* The library's settings do not tell MPS from time-slicing, so the memo notes which are which. */
static struct phrase mps_key(const struct mig_plugin_config *interned)
{
    return phrase_printf("mps %p", (const void *)interned);
}

bool plugin_uses_mps(const struct loader *loader, const struct mig_plugin_config *interned)
{
    return memo_find(loader, mps_key(interned).text) != NULL;
}

const struct mig_plugin_config *
plugin_intern(struct loader *loader, const struct mig_plugin_config *settings, bool uses_mps)
{
    g_autoptr(GString) key = g_string_new(NULL);
    struct mig_plugin_config copy = *settings;

    g_string_printf(key, "plugin %d %d %d %d %d", copy.strategy, copy.rename_shared,
                    copy.refuse_several_replicas, copy.packed, uses_mps);
    for (size_t i = 0; i < copy.shared_count; i++)
        g_string_append_printf(key, " %s=%u", copy.shared[i].resource, copy.shared[i].replicas);

    const struct mig_plugin_config *interned = memo_find(loader, key->str);

    if (interned)
        return interned;
    copy.shared = arena_copy(loader->arena, copy.shared, copy.shared_count * sizeof *copy.shared);
    interned = memo_keep(loader, key->str, &copy, sizeof copy);
    if (uses_mps)
        memo_keep(loader, mps_key(interned).text, &uses_mps, sizeof uses_mps);
    return interned;
}

void plugin_config_apply(struct loader *loader, const struct plugin_config *config,
                         struct mig_node_spec *node)
{
    bool keeps_sharing = node->plugin && !config->settings.shared_count;
    struct mig_plugin_config settings = keeps_sharing ? *node->plugin : config->settings;

    settings.packed = config->settings.packed;
    settings.strategy = node->plugin && !config->names_strategy ? node->plugin->strategy
                                                                : config->settings.strategy;
    node->plugin =
        plugin_intern(loader, &settings,
                      keeps_sharing ? plugin_uses_mps(loader, node->plugin) : config->uses_mps);
}

static bool suits_single_strategy(const struct mig_node_spec *node)
{
    for (unsigned i = 0; i < node->gpu_count; i++) {
        const struct mig_gpu_spec *gpu = &node->gpus[i];

        if (!gpu->instance_count)
            return false;
        for (size_t j = 0; j < gpu->instance_count; j++)
            if (gpu->instances[j].profile != node->gpus->instances->profile)
                return false;
    }
    return true;
}

static bool check_mps(const struct mig_node_spec *node, bool mig_is_on, struct location at,
                      GError **error)
{
    const char *capability = node->model->compute_capability;
    unsigned most = capability && g_ascii_strtod(capability, NULL) < 7.5 ? 16 : 48;
    unsigned replicas = plugin_replicas(node->plugin, MIG_GPU_RESOURCE);

    if (mig_is_on)
        return INPUT_FAIL(
            error, at,
            "the device plugin does not start with MPS and MIG; use timeSlicing, or turn MIG off");
    return replicas <= most || INPUT_FAIL(error, at, "MPS has %u replicas; %s allows at most %u",
                                          replicas, SHOWN(node->model->name), most);
}

bool plugin_check(struct loader *loader, const struct mig_node_spec *node, struct location at,
                  GError **error)
{
    enum mig_strategy strategy = node->plugin ? node->plugin->strategy : MIG_STRATEGY_MIXED;
    bool mig_is_on = node_gpus_in_mode(node, MIG_MODE_OFF) < node->gpu_count;

    if (node->plugin && plugin_uses_mps(loader, node->plugin) &&
        !check_mps(node, mig_is_on, at, error))
        return false;
    if (!mig_is_on)
        return true;
    if (strategy == MIG_STRATEGY_SINGLE && !suits_single_strategy(node))
        return INPUT_FAIL(
            error, at,
            "under the single strategy the device plugin starts only if MIG is off, or "
            "every GPU has fixed instances of one profile; use mixed for this layout, "
            "with \"plugin_config: {mig: {strategy: mixed}}\"");
    if (strategy == MIG_STRATEGY_MIXED && model_has_compute_instances(node->model))
        return INPUT_FAIL(error, at,
                          "under the mixed strategy the device plugin does not start with compute "
                          "instances such as %s; "
                          "use single, with \"plugin_config: {mig: {strategy: single}}\"",
                          node->model->profiles->name);
    if (strategy == MIG_STRATEGY_NONE)
        input_warn(
            loader->warnings, at,
            "under the MIG strategy none, instances are ignored and each GPU is offered whole");
    return true;
}

static bool shares_profile(const struct mig_node_spec *node, unsigned profile)
{
    char resource[MIG_RESOURCE_NAME_SIZE] = MIG_GPU_RESOURCE;

    if (node->plugin->strategy == MIG_STRATEGY_MIXED)
        mig_profile_resource(&node->model->profiles[profile], resource);
    return plugin_replicas(node->plugin, resource) > 1;
}

bool plugin_shares_a_device(const struct mig_node_spec *node)
{
    bool any = false;

    for (unsigned i = 0; !any && i < node->gpu_count; i++) {
        struct mig_gpu_spec gpu = node_gpu(node, i);

        any = gpu.mode != MIG_MODE_FIXED && plugin_replicas(node->plugin, MIG_GPU_RESOURCE) > 1;
        for (size_t j = 0; j < gpu.instance_count; j++)
            any |= shares_profile(node, gpu.instances[j].profile);
        for (unsigned profile = 0;
             gpu.mode == MIG_MODE_DYNAMIC && profile < node->model->profile_count; profile++)
            any |= shares_profile(node, profile);
    }
    return any;
}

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
    bool any_is_whole = node_gpus_in_mode(node, MIG_MODE_FIXED) < node->gpu_count;

    if (!plugin)
        return suffix;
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
