#include "traces/speed/recorded.h"

#include <math.h>
#include <string.h>

#include "traces/gpus/plugin_config.h"
#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/speed/law.h"
#include "traces/speed/models.h"

#define STEPS 20 /* Measured shares are rounded to these, so that pods have few shapes. */

/* What each device of a pod was. */
struct device {
    double share;
    unsigned replicas;
};

struct recording {
    GArray *nodes;        /* As they were read; NULL if they are so still. */
    GHashTable *by_wants; /* From a request's number to its struct device on the whole cluster. */
};

DEFINE_LOADER_STATE(recording, .by_wants = arena_own_table(arena, g_hash_table_new(NULL, NULL)))

void recorded_nodes_keep(struct loader *loader)
{
    struct recording *recording = recording_of(loader);

    if (!recording->nodes)
        recording->nodes =
            g_array_append_vals(arena_array(loader->arena, sizeof(struct mig_node_spec)),
                                loader->nodes->data, loader->nodes->len);
}

static const struct mig_node_spec *recorded_node(const struct loader *loader, uint32_t node)
{
    const GArray *kept = recording_of(loader)->nodes;

    return kept && node < kept->len ? &g_array_index(kept, struct mig_node_spec, node)
                                    : inventory_node(loader, node);
}

static bool asks_only_for_gpus(const struct mig_request_spec *request)
{
    for (size_t i = 0; i < request->want_count; i++) {
        const struct mig_want *want = &request->wants[i];

        if (want->share || want->match_count || !g_str_has_prefix(want->resource, MIG_GPU_RESOURCE))
            return false;
    }
    return request->want_count > 0;
}

/* Of the node's nvidia.com/gpu. */
static double share_of_gpu_resource(const struct mig_node_spec *node)
{
    bool is_single = node->plugin && node->plugin->strategy == MIG_STRATEGY_SINGLE;

    for (unsigned i = 0; is_single && i < node->gpu_count; i++)
        if (node_gpu(node, i).instance_count)
            return compute_share(node->model, node_gpu(node, i).instances->profile);
    return 1;
}

static struct device device_on(const struct mig_node_spec *node,
                               const struct mig_request_spec *request)
{
    struct device device = {share_of_gpu_resource(node), 1};

    for (size_t i = 0; node->plugin && node->plugin->shared_count && i < request->want_count; i++) {
        const char *name = request->wants[i].resource;
        bool is_renamed = g_str_has_suffix(name, MIG_SHARED_SUFFIX);
        g_autofree char *resource =
            g_strndup(name, strlen(name) - (is_renamed ? strlen(MIG_SHARED_SUFFIX) : 0));
        unsigned replicas = plugin_replicas(node->plugin, resource);

        if (!request->wants[i].share && is_renamed == node->plugin->rename_shared)
            device.replicas = MAX(device.replicas, replicas);
    }
    return device;
}

static const struct node_group *group_of(const struct loader *loader, uint32_t node)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (node >= group->first && node < group->first + group->count)
            return group;
    }
    return NULL;
}

/* Beside the nodes of a file, a group is something that the user is trying out. */
static bool was_there(const struct loader *loader, uint32_t node)
{
    const struct node_group *group = group_of(loader, node);

    for (guint i = 0; group && group->pattern && i < loader->groups->len; i++)
        if (!g_array_index(loader->groups, struct node_group, i).pattern)
            return false;
    return true;
}

/* For a pod that was never scheduled, or whose node has gone: the least that it could have had. */
static struct device device_in_cluster(struct loader *loader,
                                       const struct mig_request_spec *request)
{
    gpointer key = GUINT_TO_POINTER(shapes_add_request(loader->shapes, request));
    struct device *least = g_hash_table_lookup(recording_of(loader)->by_wants, key);

    if (least)
        return *least;
    least = ARENA_MAKE(loader->arena, struct device, 1, 1);
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = recorded_node(loader, i);
        struct device own = device_on(node, request);

        if (own.share / own.replicas < least->share / least->replicas && was_there(loader, i) &&
            mig_check_constraints(request, node) == MIG_FITS)
            *least = own;
    }
    g_hash_table_insert(recording_of(loader)->by_wants, key, least);
    return *least;
}

static bool asks_for_replicas(const struct mig_request_spec *request)
{
    return request->want_count && g_str_has_suffix(request->wants->resource, MIG_SHARED_SUFFIX);
}

static void warn_of_sharing(struct loader *loader, const struct mig_request_spec *request,
                            uint32_t node, struct device device)
{
    const struct node_group *group = device.replicas > 1 ? group_of(loader, node) : NULL;

    if (group && group->pattern && loader_first_mention(loader, "recorded sharing"))
        input_warn(loader->warnings, loader->entry->at,
                   "pods ran on nodes with the names of the group %s, so their durations are taken "
                   "to include its sharing; if they had their GPUs to themselves, add \"busy: 1\"",
                   SHOWN(group->name));
    if (device.replicas == 1 && node == MIG_NO_NODE && asks_for_replicas(request) &&
        loader->nodes->len && loader_first_mention(loader, "unrecorded sharing"))
        input_warn(loader->warnings, loader->entry->at,
                   "pods shared their devices on nodes that the cluster lacks, and a replay would "
                   "slow them again; with 4 replicas a device, say, add \"busy: 1/4\"");
}

void recorded_model_set(const struct loader *loader, struct shape *shape, const char *model)
{
    if (!value_get(loader->entry, "measured_on") && loader->nodes->len &&
        (!*model || models_lookup(loader, model)))
        shape->speed.measured_on = model;
}

/* A product is named only where its speed is not its model's. */
static const char *model_name_of(const struct mig_node_spec *node)
{
    const char *label = mig_node_label(node, PRODUCT_LABEL);

    return model_default_speed(node->model, label) == model_default_speed(node->model, NULL)
               ? node->model->name
               : mig_model_product(node->model, label)->label;
}

void recorded_node_set(const struct loader *loader, struct shape *shape, uint32_t node)
{
    if (node == MIG_NO_NODE || !recorded_node(loader, node)->gpu_count ||
        value_get(loader->entry, "measured_on"))
        return;
    shape->speed.measured_on = model_name_of(recorded_node(loader, node));
    shape->speed.reference_speed = inventory_speed(loader, node);
}

static double rounded(double share)
{
    return CLAMP(round(share * STEPS), 1, STEPS) / STEPS;
}

/* Up to the memory of some instance, which loses nothing for right-sizing. */
static int64_t rounded_memory_bytes(const struct mig_model *model, double used_mib)
{
    int64_t mib = (int64_t)ceil(used_mib / 1024) * 1024;

    for (size_t i = 0; model && i < model->profile_count; i++)
        if (model->profiles[i].memory_mib >= used_mib)
            mib = MIN(mib, model->profiles[i].memory_mib);
    return mib << 20;
}

/* DCGM measures a device, so of a shared one it only bounds what each pod did. */
static void apply_activity(const struct loader *loader, const struct gpu_activity *activity,
                           struct device device, bool is_shared, struct speed_traits *traits)
{
    const struct mig_model *model = activity->model ? models_lookup(loader, activity->model) : NULL;
    int profile =
        model && activity->profile ? mig_model_find_profile(model, activity->profile) : -1;
    bool is_alone = !is_shared && device.replicas == 1 && !activity->is_shared;

    if (!isnan(activity->engine) &&
        (is_alone || (device.replicas > 1 && rounded(activity->engine) < 1. / device.replicas))) {
        traits->idle = 1 - rounded(activity->engine);
        traits->states_busy = true;
    }
    if (model && !traits->measured_on && !value_get(loader->entry, "measured_on"))
        traits->measured_on = activity->model;
    if (is_alone && activity->memory_mib > 0)
        traits->gpu_memory_bytes = rounded_memory_bytes(model, activity->memory_mib);
    if (profile >= 0)
        device.share = traits->demand = compute_share(model, (unsigned)profile);
    if (is_alone && !isnan(activity->multiprocessors) && !isnan(activity->engine) &&
        (profile >= 0 || !activity->profile))
        traits->demand =
            device.share *
            rounded(activity->engine > 0 ? activity->multiprocessors / activity->engine : 0);
}

static bool asks_for_shares(const struct mig_request_spec *request)
{
    for (size_t i = 0; i < request->want_count; i++)
        if (request->wants[i].share && !request->wants[i].match_count)
            return true;
    return false;
}

void recorded_speed_set(struct loader *loader, struct shape *shape,
                        const struct mig_request_spec *request, struct recorded_place place)
{
    const struct mig_node_spec *node =
        place.node == MIG_NO_NODE ? NULL : recorded_node(loader, place.node);
    struct speed_traits *traits = &shape->speed;
    struct device device = {1, 1};

    if (loader->is_snapshot || (!request->want_count && !shape->claims))
        return;
    if (node)
        device = device_on(node, request);
    else if (place.is_in_cluster)
        device = device_in_cluster(loader, request);
    recorded_node_set(loader, shape, place.node);
    if (device.share < 1 && asks_only_for_gpus(request) && !value_get(loader->entry, "demand"))
        traits->demand = device.share;
    if (request->want_count && !value_get(loader->entry, "busy")) {
        traits->idle = 1 - 1. / device.replicas;
        traits->states_busy = device.replicas > 1;
        warn_of_sharing(loader, request, place.node, device);
    }
    if (place.activity && !asks_for_shares(request))
        apply_activity(loader, place.activity, device, asks_for_replicas(request), traits);
}

void recorded_speed_finish(const struct loader *loader, struct shape *shape)
{
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);

    if (shape->speed.demand <= 0 && asks_only_for_gpus(request))
        shape->speed.demand = 1;
    if (!shape->speed.measured_on && request->model_count == 1)
        recorded_model_set(loader, shape, request->models[0]);
}
