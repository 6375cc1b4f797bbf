#include "traces/nodes/plugin_config.h"

#include "migpolicy/cluster.h"
#include "traces/kube/config_file.h"
#include "traces/resource_name.h"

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
        !value_get_choice(flags, "migStrategy", KEYS("mixed", "single", "none"), &strategy,
                          error) ||
        !value_get_choice(value_get(flags, "plugin"), "sharedDevicesAllocationPolicy",
                          KEYS("distributed", "packed"), &packed, error))
        return false;
    config->settings.strategy = strategy;
    config->settings.packed = packed;
    config->names_strategy = value_get(flags, "migStrategy") != NULL;
    return true;
}

const struct plugin_config *plugin_config_read(struct loader *loader, const struct value *value,
                                               GError **error)
{
    struct plugin_config *config = ARENA_NEW(loader->arena, struct plugin_config, 1);
    const struct value *root = config_file_read(loader, value, "version", error);
    const struct value *sharing = value_get(root, "sharing");
    unsigned version = 0;

    if (!root ||
        !value_expect_keys(root, KEYS("version", "flags", "sharing", "resources", "imex"), error) ||
        !value_get_choice(root, "version", KEYS("v1"), &version, error) ||
        !read_flags(value_get(root, "flags"), config, error) ||
        !value_expect_keys(sharing, KEYS("timeSlicing", "mps"), error) ||
        !read_sharing(loader, sharing, config, error))
        return NULL;
    if (value_get(root, "resources"))
        input_warn(loader->warnings, value_get(root, "resources")->at,
                   "the resources section is ignored, as the device plugin ignores it");
    config->at = value->at;
    return config;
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

static bool check_mps(const struct plugin_config *config, const struct mig_node_spec *node,
                      bool mig_is_on, GError **error)
{
    const char *capability = node->model->compute_capability;
    unsigned most = capability && g_ascii_strtod(capability, NULL) < 7.5 ? 16 : 48;

    if (mig_is_on || (config->names_strategy && config->settings.strategy == MIG_STRATEGY_MIXED))
        return INPUT_FAIL(error, config->at,
                          "the device plugin does not start with MPS and MIG, or MPS and the mixed "
                          "strategy; use timeSlicing, or turn MIG off");
    for (size_t i = 0; i < config->settings.shared_count; i++)
        if (config->settings.shared[i].replicas > most)
            return INPUT_FAIL(error, config->at, "MPS has %u replicas; %s allows at most %u",
                              config->settings.shared[i].replicas, SHOWN(node->model->name), most);
    return true;
}

static bool shares_any_device(const struct mig_plugin_config *settings,
                              const struct mig_node_spec *node)
{
    struct mig_cluster *cluster = NULL;
    struct mig_plugin_config unshared = {.strategy = settings->strategy};
    struct mig_node_spec alone = {.model = node->model,
                                  .gpu_count = node->gpu_count,
                                  .gpus = node->gpus,
                                  .plugin = &unshared};
    bool any = mig_cluster_create(&alone, 1, &cluster) != MIG_OK;

    for (size_t i = 0; !any && i < settings->shared_count; i++)
        any = mig_node_stock(cluster, 0, settings->shared[i].resource).allocatable > 0;
    mig_cluster_destroy(cluster);
    return any;
}

void plugin_config_warn_if_idle(struct loader *loader, const struct plugin_config *config,
                                const struct mig_node_spec *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!config->settings.shared_count ||
            (nodes[i].plugin && shares_any_device(nodes[i].plugin, &nodes[i])))
            return;
    input_warn(loader->warnings, config->at,
               "these nodes have none of the resources that plugin_config shares, so nothing on "
               "them is shared");
}

bool plugin_config_apply(struct loader *loader, const struct plugin_config *config,
                         struct mig_node_spec *node, GError **error)
{
    bool mig_is_on = false;

    if (!node->gpu_count)
        return true;
    for (unsigned i = 0; node->gpus && i < node->gpu_count; i++)
        mig_is_on |= node->gpus[i].mode != MIG_MODE_OFF;
    if (config->uses_mps && !check_mps(config, node, mig_is_on, error))
        return false;
    if (mig_is_on && config->settings.strategy == MIG_STRATEGY_SINGLE &&
        !suits_single_strategy(node))
        return INPUT_FAIL(
            error, config->at,
            "under the single strategy the device plugin starts only if MIG is off, or "
            "every GPU has fixed instances of one profile; use mixed for this layout");
    if (mig_is_on && config->settings.strategy == MIG_STRATEGY_NONE)
        input_warn(
            loader->warnings, config->at,
            "under the MIG strategy none, instances are ignored and each GPU is offered whole");
    /* What a Node's labels showed stays, unless the config says otherwise. */
    struct mig_plugin_config settings = config->settings;

    if (node->plugin && !settings.shared_count) {
        settings = *node->plugin;
        settings.packed = config->settings.packed;
    }
    settings.strategy = node->plugin && !config->names_strategy ? node->plugin->strategy
                                                                : config->settings.strategy;
    node->plugin = arena_copy(loader->arena, &settings, sizeof settings);
    return true;
}
