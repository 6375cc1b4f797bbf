#include "traces/kube/node_objects.h"

#include <string.h>

#include "traces/kube/node_gpus.h"
#include "traces/kube/objects.h"
#include "traces/nodes/inventory.h"
#include "traces/nodes/labels.h"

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

static bool read_node(struct loader *loader, const struct value *object, GError **error)
{
    const struct value *spec = value_get(object, "spec");
    const struct value *allocatable = value_path(object, "status allocatable");
    struct mig_node_spec node = {.name = arena_text(loader->arena, kube_name(object))};

    if (!allocatable) /* As the API server fills it in. */
        allocatable = value_path(object, "status capacity");
    if (!*node.name || !allocatable)
        return INPUT_FAIL(error, object->at, "a Node needs metadata.name and status.allocatable");
    if (!value_get(allocatable, "pods"))
        input_warn(loader->warnings, (struct location){object->at.path, 0},
                   "a Node lists no allocatable pods, and so takes none");
    if (value_first(value_path(object, "status images")))
        kube_warn_unmodelled(loader, object->at, "the ImageLocality score",
                             "the kube policies do not favour nodes that have a pod's image");
    return value_expect(allocatable, VALUE_MAP, error) &&
           read_allocatable(loader, allocatable, &node, error) &&
           labels_read(loader->arena, value_path(object, "metadata labels"), &node.labels,
                       &node.label_count, error) &&
           taints_read(loader->arena, value_get(spec, "taints"), &node.taints, &node.taint_count,
                       error) &&
           value_get_boolean(spec, "unschedulable", &node.cordoned, error) &&
           node_gpus_infer(loader, allocatable, &node, error) &&
           inventory_add(loader, &node, object->at, error);
}

static bool take(void *data, const struct value *object, const struct value *list, GError **error)
{
    struct loader *loader = data;
    struct phrase kind = kube_kind(object, list);
    bool kept = false;

    if (strcmp(kind.text, "Node") == 0)
        return read_node(loader, object, error);
    if (!kube_objects_keep(loader, kind.text, object, &kept, error))
        return false;
    if (!kept)
        input_warn(loader->warnings, (struct location){object->at.path, 0},
                   "objects of the kind \"%s\" are ignored under cluster, which takes Node, "
                   "ResourceSlice and DeviceClass",
                   SHOWN(kind.text));
    return true;
}

bool node_objects_read(struct loader *loader, struct stream *stream, GError **error)
{
    return objects_read(stream, &(struct object_sink){take, loader}, error);
}
