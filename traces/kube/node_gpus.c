#include "traces/kube/node_gpus.h"

#include "traces/kube/gpu_inference.h"
#include "traces/nodes/labels.h"
#include "traces/nodes/memo.h"

static bool infer_with_hints(struct inference *inference, const struct offer *offer,
                             const struct node_hints *hints)
{
    /* First the hints fill gaps. Then the model, the count, and at last both overrule the labels.
     */
    for (unsigned overruled = 0; overruled < 4; overruled++) {
        inference->offer = *offer;
        if (hints->product && (!offer->product || overruled & 1))
            inference->offer.product = hints->product;
        if (hints->gpus && (!offer->gpus || overruled & 2))
            inference->offer.gpus = hints->gpus;
        if (gpu_inference_run(inference))
            return true;
        if (!hints->product && !hints->gpus)
            break;
    }
    return false;
}

/* NULL if one resource is renamed and another is shared under its plain name. */
static const struct mig_plugin_config *plugin_of(const struct inference *inference)
{
    const struct offer *offer = &inference->offer;
    struct mig_shared_resource shared[MIG_MAX_PROFILES + 1];
    struct mig_plugin_config plugin = {.strategy = offer->strategy, .shared = shared};
    int64_t devices = 0;

    for (size_t i = 0; i <= offer->kinds; i++) {
        const struct offered_resource *resource = i ? &offer->instances[i - 1] : &offer->gpu;
        unsigned replicas = i ? inference->instance_replicas[i - 1] : inference->gpu_replicas;

        devices += resource->capacity / replicas;
        if (replicas == 1)
            continue;
        if (plugin.shared_count && plugin.rename_shared != resource->renamed)
            return NULL;
        plugin.rename_shared = resource->renamed;
        shared[plugin.shared_count++] = (struct mig_shared_resource){resource->name, replicas};
    }
    plugin.refuse_several_replicas =
        offer->refuses_several || (offer->refuses_several_of_several && devices > 1);
    return plugin_intern(inference->loader, &plugin, offer->uses_mps);
}

static bool infer(struct inference *inference, const struct offer *offer,
                  const struct node_hints *hints, struct location at, struct mig_node_spec *node,
                  GError **error)
{
    struct loader *loader = inference->loader;

    if (!infer_with_hints(inference, offer, hints)) {
        g_autofree char *problem =
            g_strdup_printf("node %s %s", SHOWN(node->name), inference->remark.text);

        if (!loader_refuse_unless_ignored(loader, at, "gpu-labels", problem,
                                          "pods fit such nodes as in Kubernetes, but their GPUs "
                                          "are made up and the GPU figures rough",
                                          error))
            return false;
        if (!gpu_inference_count_units(inference))
            return INPUT_FAIL(error, at, "%s", problem);
    }
    if (*inference->remark.text)
        input_warn(loader->warnings, at, "node %s, and any like it, %s", SHOWN(node->name),
                   inference->remark.text);
    if (inference->gpus->len > MIG_MAX_GPUS_PER_NODE)
        return INPUT_FAIL(error, at, "node %s has more GPUs than the limit of %d",
                          SHOWN(node->name), MIG_MAX_GPUS_PER_NODE);
    if (!inference->gpus->len)
        return true;
    node->model = inference->model;
    node->gpu_count = inference->gpus->len;
    node->gpus =
        arena_copy(loader->arena, inference->gpus->data, node->gpu_count * sizeof *node->gpus);
    node->claims_only = !offer->gpu.units && !offer->kinds;
    node->plugin = plugin_of(inference);
    return node->plugin ||
           INPUT_FAIL(
               error, at,
               "node %s shares one resource as NAME.shared and another under its plain name, "
               "which no config of the device plugin does; correct its labels or allocatable",
               SHOWN(node->name));
}

bool node_gpus_infer(struct loader *loader, const struct node_hints *hints,
                     const struct value *allocatable, const struct value *capacity,
                     struct mig_node_spec *node, GError **error)
{
    struct offer offer;
    struct plugin_config config = {0};

    if (!node_offer_read(node, allocatable, capacity, &offer, error))
        return false;
    if (!offer.gpu.units && !offer.kinds && !offer.gpus && !offer.gpu.devices &&
        !offer.profile_is_invalid)
        return true;
    if (hints->configs && !plugin_choice_pick(loader, hints->configs, node, &config, error))
        return false;

    unsigned configured = plugin_replicas(&config.settings, MIG_GPU_RESOURCE);
    g_autofree char *offered = node_offer_key(&offer);
    g_autofree char *key = g_strdup_printf("node %s %u %d %d %s", offered, configured,
                                           loader_ignores(loader, "gpu-labels"), (int)hints->gpus,
                                           hints->product ? hints->product : "");
    const struct mig_node_spec *like = memo_find(loader, key);

    if (!like) {
        g_autoptr(GArray) gpus = g_array_new(false, true, sizeof(struct mig_gpu_spec));
        struct inference inference = {
            .loader = loader, .configured_replicas = configured, .gpus = gpus};

        if (!infer(&inference, &offer, hints, allocatable->at, node, error))
            return false;
        like = memo_keep(loader, key, node, sizeof *node);
    }
    node->model = like->model;
    node->gpus = like->gpus;
    node->gpu_count = like->gpu_count;
    node->plugin = like->plugin;
    node->claims_only = like->claims_only;
    /* Under the single strategy the label of memory is that of an instance. */
    if (offer.profile && !offer.profile_is_likely)
        labels_use_model_memory(loader->arena, node);
    return true;
}
