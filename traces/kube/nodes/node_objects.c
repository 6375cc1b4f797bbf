#include "traces/kube/nodes/node_objects.h"

#include <string.h>

#include "traces/history/past_nodes.h"
#include "traces/kube/dra/slices.h"
#include "traces/kube/nodes/description.h"
#include "traces/kube/nodes/gpu_inference.h"
#include "traces/kube/nodes/last_node.h"
#include "traces/kube/nodes/sharing.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/pods/protection.h"
#include "traces/kube/quotas/kept.h"
#include "traces/loader/inventory.h"
#include "traces/loader/movability.h"
#include "traces/requests/labels.h"

static bool infer_with_hints(struct inference *inference, const struct offer *offer,
                             const struct node_hints *hints)
{
    /* First the hints fill gaps. Then the model, the count, and both overrule the labels. */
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

/* A remark's last sentence may advise on the file's entry, which a snapshot's user does not have.
 */
static const char *remark_of(struct inference *inference)
{
    char *advice = g_strrstr(inference->remark.text, ". ");

    if (inference->loader->is_snapshot && advice && strstr(advice, "entry"))
        *advice = '\0';
    return inference->remark.text;
}

static bool infer(struct inference *inference, const struct offer *offer,
                  const struct node_hints *hints, struct location at, struct mig_node_spec *node,
                  GError **error)
{
    struct loader *loader = inference->loader;

    if (!infer_with_hints(inference, offer, hints)) {
        g_autofree char *problem =
            g_strdup_printf("node %s %s", SHOWN(node->name), remark_of(inference));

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
                   remark_of(inference));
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

/* Set the model, GPUs and plugin config of a node whose name and labels have been read.
 * `capacity` may be NULL. */
static bool node_gpus_infer(struct loader *loader, const struct node_hints *hints,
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

struct node_reader {
    struct loader *loader;
    const struct node_hints *hints;
    bool is_also_workload; /* The file is listed under `workload` too. */
    size_t last_line;      /* A Pod that begins after it ends the reading. */
    bool is_done;
};

static bool read_allocatable(struct loader *loader, const struct value *allocatable,
                             struct mig_node_spec *node, GError **error)
{
    struct mig_counter *counters = ARENA_NEW(loader->arena, struct mig_counter, allocatable->count);

    node->counters = counters;
    FOR_EACH_CHILD(entry, allocatable) {
        int64_t amount = 0;

        if (!(strcmp(entry->name, "cpu") == 0 ? field_cpu_milli
                                              : field_quantity)(value_field(entry), &amount, error))
            return false;
        if (strcmp(entry->name, "cpu") == 0)
            node->cpu_milli = amount;
        else if (strcmp(entry->name, "memory") == 0)
            node->memory_bytes = amount;
        else if (strcmp(entry->name, "pods") == 0)
            node->pod_limit = amount;
        else if (!is_gpu_resource(entry->name) && amount)
            counters[node->counter_count++] =
                (struct mig_counter){g_intern_string(entry->name), amount};
    }
    return true;
}

/* For the status of the condition Ready; NULL if that is True. */
static const char *taint_of_readiness(const char *status)
{
    if (g_ascii_strcasecmp(status, "True") == 0)
        return NULL;
    return g_ascii_strcasecmp(status, "False") == 0 ? NOT_READY_TAINT : UNREACHABLE_TAINT;
}

/* The node controller taints a node that is not Ready, but a file may be older than that. */
static void taint_unless_ready(struct arena *arena, const struct value *conditions,
                               struct mig_node_spec *node)
{
    const char *status = "True";

    FOR_EACH_CHILD(condition, conditions)
        if (value_text_is(condition, "type", "Ready"))
            status = value_text(condition, "status", "Unknown");

    const char *key = taint_of_readiness(status);
    struct mig_taint taint = {key, "", MIG_EFFECT_NO_SCHEDULE};

    if (!key)
        return;
    for (size_t i = 0; i < node->taint_count; i++)
        if (node->taints[i].effect == taint.effect && strcmp(node->taints[i].key, key) == 0)
            return;
    node->taints = arena_append(arena, node->taints, node->taint_count++, &taint, sizeof taint);
}

static bool note_date(struct loader *loader, const char *node, const char *taint,
                      const struct value *map, const char *key, GError **error)
{
    int64_t since_ms = 0;

    if (!value_get_date_ms(map, key, &since_ms, error))
        return false;
    if (since_ms)
        past_nodes_note_taint(loader, node, taint, since_ms);
    return true;
}

/* Since when the node has had each taint. The condition Ready is older than the taints for it. */
static bool note_dates(struct loader *loader, const struct value *object, const char *node,
                       GError **error)
{
    FOR_EACH_CHILD(taint, value_path(object, "spec taints"))
        if (!note_date(loader, node, value_text(taint, "key", ""), taint, "timeAdded", error))
            return false;
    FOR_EACH_CHILD(condition, value_path(object, "status conditions")) {
        const char *taint = taint_of_readiness(value_text(condition, "status", "Unknown"));

        if (taint && value_text_is(condition, "type", "Ready") &&
            !note_date(loader, node, taint, condition, "lastTransitionTime", error))
            return false;
    }
    return true;
}

static bool read_node(struct loader *loader, const struct node_hints *hints,
                      const struct value *object, GError **error)
{
    const struct value *capacity = value_path(object, "status capacity");
    const struct value *spec = value_get(object, "spec");
    /* The API server fills in a missing allocatable in the same way. */
    const struct value *allocatable =
        value_get_or(value_get(object, "status"), "allocatable", capacity);
    struct mig_node_spec node = {.name = arena_text(loader->arena, kube_name(object))};

    if (!allocatable && loader->is_snapshot) /* The reader of its pods warns of it. */
        return true;
    if (!*node.name || !allocatable)
        return INPUT_FAIL(error, object->at, "a Node needs metadata.name and status.allocatable");
    if (!value_get(allocatable, "pods"))
        input_warn(loader->warnings, (struct location){object->at.path, 0},
                   "a Node lists no allocatable pods, and so takes none");
    if (!value_expect(allocatable, VALUE_MAP, error) ||
        !read_allocatable(loader, allocatable, &node, error) ||
        !labels_read(loader->arena, value_path(object, "metadata labels"), &node.labels,
                     &node.label_count, error) ||
        !taints_read(loader->arena, value_get(spec, "taints"), &node.taints, &node.taint_count,
                     error) ||
        !value_get_boolean(spec, "unschedulable", &node.cordoned, error) ||
        !note_dates(loader, object, node.name, error))
        return false;
    taint_unless_ready(loader->arena, value_path(object, "status conditions"), &node);
    if (value_text_is(value_path(object, "metadata annotations"), DO_NOT_DISRUPT, "true"))
        movability_protect_node(loader, node.name, "its node has the annotation " DO_NOT_DISRUPT);
    if (hints->label_count)
        labels_add(loader->arena, &node, hints->labels, hints->label_count);

    return node_shares_read(loader, object, allocatable, &node, error) &&
           (node.gpu_count ||
            node_gpus_infer(loader, hints, allocatable, capacity, &node, error)) &&
           inventory_add(loader, &node, object->at, error);
}

static bool take(void *data, const struct value *object, const struct value *list, GError **error)
{
    struct node_reader *reader = data;
    struct loader *loader = reader->loader;
    struct phrase kind = kube_kind(object, list);
    bool kept = false;

    reader->is_done = object->at.line > reader->last_line && strcmp(kind.text, "Pod") == 0;
    if (reader->is_done)
        return INPUT_FAIL(error, object->at, "the rest is for the reader of the workload");
    if (strcmp(kind.text, "Node") == 0)
        return read_node(loader, reader->hints, object, error);
    if (value_path(object, "status allocatable"))
        return INPUT_FAIL(error, object->at,
                          "an object with status.allocatable has the kind \"%s\"; expected Node",
                          SHOWN(kind.text));
    if (strcmp(kind.text, "ResourceSlice") == 0)
        return slices_keep(loader, object, error);
    /* The reader of the workload will take all that is not about devices. */
    if (reader->is_also_workload && !g_str_has_prefix(kind.text, "Device"))
        return true;
    if (!quota_objects_keep(loader, object, list, &kept, error) ||
        (!kept && !kube_objects_keep(loader, kind.text, object, &kept, error)))
        return false;
    if (!kept)
        input_warn(loader->warnings, (struct location){object->at.path, 0},
                   "objects of the kind \"%s\" are ignored under cluster, which takes Node, "
                   "ResourceSlice, DeviceClass and quotas",
                   SHOWN(kind.text));
    return true;
}

bool node_objects_read(struct loader *loader, struct stream *stream, const struct node_hints *hints,
                       GError **error)
{
    struct node_reader reader = {loader, hints, kube_file_is_under(loader, "workload"),
                                 .last_line = SIZE_MAX};
    const struct object_sink sink = {take, &reader};
    guint first = loader->nodes->len;
    g_autoptr(GError) problem = NULL;

    if (loader->is_snapshot) {
        g_autoptr(Stream) text = loader_open(loader, value_get(loader->entry, "file"), error);

        if (!text || !last_node_line(text, &reader.last_line, error))
            return false;
    }
    if (!(stream_describes_nodes(stream) ? node_descriptions_read(stream, &sink, &problem)
                                         : loader_read_objects(loader, stream, &sink, &problem)) &&
        !reader.is_done) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    inventory_sort(loader, first);
    return true;
}
