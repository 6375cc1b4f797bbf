#include "policies/cluster/node_type.h"

#include <stdlib.h>
#include <string.h>

#include "migpolicy/cluster.h"
#include "policies/support/bits.h"

/* While MIG is off every strategy offers the same, so it must not set nodes apart. */
static struct mig_plugin_config plugin_in_effect(const struct mig_node_spec *node)
{
    struct mig_plugin_config plugin = {.strategy = MIG_STRATEGY_MIXED};
    bool mig_is_on = false;

    for (unsigned i = 0; node->gpus && i < node->gpu_count; i++)
        mig_is_on |= node->gpus[i].mode != MIG_MODE_OFF;
    if (node->plugin)
        plugin = *node->plugin;
    if (!mig_is_on)
        plugin.strategy = MIG_STRATEGY_MIXED;
    return plugin;
}

static unsigned replicas_of(const struct mig_plugin_config *plugin, const char *resource)
{
    unsigned replicas = 1;

    for (size_t i = 0; i < plugin->shared_count; i++)
        if (strcmp(plugin->shared[i].resource, resource) == 0)
            replicas = plugin->shared[i].replicas;
    return replicas;
}

static bool has_replicas_of(const struct mig_plugin_config *a, const struct mig_plugin_config *b)
{
    for (size_t i = 0; i < b->shared_count; i++)
        if (replicas_of(a, b->shared[i].resource) != replicas_of(b, b->shared[i].resource))
            return false;
    return true;
}

static void offer(struct node_type *type, unsigned profile)
{
    char *name = type->resources[profile];

    if (profile == MIG_WHOLE_GPU || type->plugin.strategy == MIG_STRATEGY_SINGLE)
        memcpy(name, MIG_GPU_RESOURCE, sizeof MIG_GPU_RESOURCE);
    else
        mig_profile_resource(&type->geometry->model->profiles[profile], name);

    unsigned replicas = replicas_of(&type->plugin, name);

    if (replicas > 1) {
        type->time_sliced |= BIT(profile);
        if (type->plugin.rename_shared)
            memcpy(name + strlen(name), MIG_SHARED_SUFFIX, sizeof MIG_SHARED_SUFFIX);
    }
    type->offered |= BIT(profile);
    type->replicas[profile] = (uint16_t)replicas;
    type->replica_units[profile] = type->slice_units * type->geometry->width[profile] / replicas;
}

static uint32_t number_in_label(const struct mig_node_spec *node, const char *key,
                                uint32_t fallback)
{
    const char *text = mig_node_label(node, key);
    char *end = NULL;
    long long number = text ? strtoll(text, &end, 10) : 0;

    return number > 0 && number <= INT32_MAX && !*end ? (uint32_t)number : fallback;
}

uint32_t mig_node_gpu_memory(const struct mig_node_spec *node)
{
    uint32_t mib =
        node->model && node->model->memory_mib > 0 ? (uint32_t)node->model->memory_mib : 0;

    mib = number_in_label(node, MIG_GPU_RESOURCE ".memory", mib);
    return number_in_label(node, MIG_LABEL_MEMORY, mib);
}

struct sharing sharing_of(const struct mig_node_spec *node)
{
    const char *scheme = mig_node_label(node, MIG_LABEL_SCHEME);
    struct sharing sharing = {.scheme = scheme ? scheme : "",
                              .memory_mib = mig_node_gpu_memory(node)};

    for (size_t i = 0; i < MIG_MAX_CAPACITIES; i++)
        sharing.limits[PART_MEMORY + i] = MIG_FULL_CAPACITY;
    sharing.limits[PART_CORES] = number_in_label(node, MIG_LABEL_CORES, MIG_ALL_CORES);
    sharing.limits[PART_SLOTS] = number_in_label(node, MIG_LABEL_SPLIT, MIG_FULL_SHARE);
    return sharing;
}

static bool same_sharing(const struct sharing *a, const struct sharing *b)
{
    return a->memory_mib == b->memory_mib && strcmp(a->scheme, b->scheme) == 0 &&
           memcmp(a->limits, b->limits, sizeof a->limits) == 0;
}

bool node_type_init(struct node_type *type, const struct mig_geometry *geometry,
                    const struct mig_node_spec *node)
{
    *type = (struct node_type){.geometry = geometry,
                               .plugin = plugin_in_effect(node),
                               .slices = node->slices,
                               .sharing = sharing_of(node),
                               .claims_only = node->claims_only,
                               .slice_units = MIG_GPU_UNITS / geometry->slices};
    for (size_t i = 0; i < type->plugin.shared_count; i++)
        if (!type->plugin.shared[i].replicas || type->plugin.shared[i].replicas > MIG_MAX_REPLICAS)
            return false;
    offer(type, MIG_WHOLE_GPU);
    if (type->plugin.strategy != MIG_STRATEGY_NONE)
        for (unsigned profile = 0; profile < mig_profile_count(geometry); profile++)
            offer(type, profile);
    return true;
}

bool node_type_is(const struct node_type *type, const struct mig_model *model,
                  const struct mig_node_spec *node, const struct sharing *sharing)
{
    if (type->slices != node->slices || type->claims_only != node->claims_only ||
        type->geometry->model != model || !same_sharing(&type->sharing, sharing))
        return false;

    const struct mig_plugin_config *own = &type->plugin;
    struct mig_plugin_config plugin = plugin_in_effect(node);

    return own->strategy == plugin.strategy && own->rename_shared == plugin.rename_shared &&
           has_replicas_of(own, &plugin) && has_replicas_of(&plugin, own);
}

uint32_t node_type_profiles(const struct node_type *type, const char *resource)
{
    uint32_t profiles = 0;

    FOR_EACH_BIT(profile, type->offered)
        if (strcmp(type->resources[profile], resource) == 0)
            profiles |= BIT(profile);
    return profiles;
}
