#include "traces/kube/node_objects.h"

#include <string.h>

#include "traces/kube/node_description.h"
#include "traces/kube/node_offer.h"
#include "traces/kube/node_shares.h"
#include "traces/kube/objects.h"
#include "traces/nodes/inventory.h"
#include "traces/nodes/labels.h"

struct node_reader {
    struct loader *loader;
    const struct node_hints *hints;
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

/* The node controller taints a node that is not Ready, but a file may be older than that. */
static void taint_unless_ready(struct arena *arena, const struct value *conditions,
                               struct mig_node_spec *node)
{
    const char *status = "True";

    FOR_EACH_CHILD(condition, conditions)
        if (strcmp(value_text(condition, "type", ""), "Ready") == 0)
            status = value_text(condition, "status", "Unknown");
    if (g_ascii_strcasecmp(status, "True") == 0)
        return;

    struct mig_taint *taints = ARENA_NEW(arena, struct mig_taint, node->taint_count + 1);
    const char *key =
        g_ascii_strcasecmp(status, "False") == 0 ? NOT_READY_TAINT : UNREACHABLE_TAINT;

    for (size_t i = 0; i < node->taint_count; i++) {
        taints[i] = node->taints[i];
        if (taints[i].effect == MIG_EFFECT_NO_SCHEDULE && strcmp(taints[i].key, key) == 0)
            return;
    }
    taints[node->taint_count++] = (struct mig_taint){key, "", MIG_EFFECT_NO_SCHEDULE};
    node->taints = taints;
}

static bool read_node(struct loader *loader, const struct node_hints *hints,
                      const struct value *object, GError **error)
{
    const struct value *capacity = value_path(object, "status capacity");
    const struct value *spec = value_get(object, "spec");
    const struct value *allocatable = value_path(object, "status allocatable");
    struct mig_node_spec node = {.name = arena_text(loader->arena, kube_name(object))};

    if (!allocatable) /* As the API server fills it in. */
        allocatable = capacity;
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
        !value_get_boolean(spec, "unschedulable", &node.cordoned, error))
        return false;
    taint_unless_ready(loader->arena, value_path(object, "status conditions"), &node);
    if (hints->label_count)
        labels_add(loader->arena, &node, hints->labels, hints->label_count);

    bool shared = false;

    return node_shares_read(loader, object, allocatable, &node, &shared, error) &&
           (shared || node_gpus_infer(loader, hints, allocatable, capacity, &node, error)) &&
           inventory_add(loader, &node, object->at, error);
}

static bool take(void *data, const struct value *object, const struct value *list, GError **error)
{
    const struct node_reader *reader = data;
    struct loader *loader = reader->loader;
    struct phrase kind = kube_kind(object, list);
    bool kept = false;

    if (strcmp(kind.text, "Node") == 0)
        return read_node(loader, reader->hints, object, error);
    if (value_path(object, "status allocatable"))
        return INPUT_FAIL(error, object->at,
                          "an object with status.allocatable has the kind \"%s\"; expected Node",
                          SHOWN(kind.text));
    if (!kube_objects_keep(loader, kind.text, object, &kept, error))
        return false;
    if (!kept)
        input_warn(loader->warnings, (struct location){object->at.path, 0},
                   "objects of the kind \"%s\" are ignored under cluster, which takes Node, "
                   "ResourceSlice and DeviceClass",
                   SHOWN(kind.text));
    return true;
}

bool node_objects_read(struct loader *loader, struct stream *stream, const struct node_hints *hints,
                       GError **error)
{
    struct node_reader reader = {loader, hints};
    guint first = loader->nodes->len;

    if (!(stream_describes_nodes(stream) ? node_descriptions_read : objects_read)(
            stream, &(struct object_sink){take, &reader}, error))
        return false;
    inventory_sort(loader, first);
    return true;
}
