#include "traces/kube/slices.h"

#include <string.h>

#include "migpolicy/cluster.h"
#include "traces/kube/cel.h"
#include "traces/kube/objects.h"
#include "traces/nodes/inventory.h"
#include "traces/nodes/models.h"

struct listed_device {
    const char *gpu; /* Its GPU's name, such as gpu-0. */
    const struct value *description;
    const char *spelling; /* Interned; the same for devices that no selector can tell apart. */
    uint8_t start;
    bool partitionable;
};

struct resource_slice {
    struct location at;
    const char *node;
    int64_t generation;
    size_t count;
    struct listed_device *devices;
};

/* Thousands of nodes list the same few devices, so each description is kept once. */
static void describe(struct loader *loader, const struct value *device,
                     struct listed_device *listed)
{
    g_autoptr(GString) spelling = g_string_new("device");

    for (const char *const *part = KEYS("attributes", "capacity"); *part; part++)
        FOR_EACH_CHILD(entry, value_get(device, *part))
            if (!cel_is_identity(entry->name))
                g_string_append_printf(spelling, "\n%s=%s", entry->name,
                                       entry->first ? entry->first->text : entry->text);
    listed->spelling = g_intern_string(spelling->str);
    if (!g_hash_table_contains(loader->kube->specs, spelling->str))
        g_hash_table_insert(loader->kube->specs, g_strdup(spelling->str),
                            value_copy(loader->arena, device));
    listed->description = g_hash_table_lookup(loader->kube->specs, spelling->str);
}

static bool list_device(struct loader *loader, const struct value *entry,
                        struct listed_device *listed, GError **error)
{
    const struct value *device =
        value_get(entry, "basic") ? value_get(entry, "basic") : entry; /* v1beta1 */
    g_auto(GStrv) parts = g_strsplit(value_text(entry, "name", ""), "-", -1);
    guint count = g_strv_length(parts);
    bool is_instance = count > 3 && strcmp(parts[2], "mig") == 0;
    /* Older drivers end the name with the start and the size, and have no profile in it. */
    guint start_at = is_instance && !strchr(parts[3], 'g') ? count - 2 : count - 1;
    guint64 start = 0;

    if (count < 2 || strcmp(parts[0], "gpu") != 0 || (count > 2 && !is_instance) ||
        (is_instance &&
         !g_ascii_string_to_unsigned(parts[start_at], 10, 0, MIG_MAX_SLICES - 1, &start, NULL)))
        return INPUT_FAIL(error, entry->at,
                          "the device is called \"%s\"; expected gpu-N or "
                          "gpu-N-mig-PROFILE-ID-START, as the NVIDIA driver names them",
                          SHOWN(value_text(entry, "name", "")));
    listed->gpu = g_intern_string(parts[1]);
    listed->start = (uint8_t)start;
    listed->partitionable = value_get(device, "consumesCounters") != NULL;
    describe(loader, device, listed);
    return true;
}

bool slices_keep(struct loader *loader, const struct value *object, GError **error)
{
    const struct value *spec = value_get(object, "spec");
    const struct value *devices = value_get(spec, "devices");
    struct resource_slice *slice = ARENA_NEW(loader->arena, struct resource_slice, 1);

    if (strcmp(value_text(spec, "driver", ""), NVIDIA_DRIVER) != 0 ||
        !value_get(spec, "nodeName")) {
        kube_warn_unmodelled(loader, object->at, "a ResourceSlice of another driver or of no node",
                             "its devices are left out");
        return true;
    }
    slice->at = object->at;
    slice->node = arena_text(loader->arena, value_text(spec, "nodeName", ""));
    slice->devices = ARENA_NEW(loader->arena, struct listed_device, devices ? devices->count : 0);
    FOR_EACH_CHILD(device, devices) {
        if (value_get(device, "taints"))
            kube_warn_unmodelled(loader, device->at, "a device's taints",
                                 "the device is used as if it had none");
        if (!list_device(loader, device, &slice->devices[slice->count++], error))
            return false;
    }
    if (slice->count)
        g_ptr_array_add(loader->kube->slices, slice);
    return value_get_integer(value_get(spec, "pool"), "generation", 0, INT64_MAX,
                             &slice->generation, error);
}

const struct device_set *device_set_find(const struct loader *loader, const char *signature)
{
    for (guint i = 0; i < loader->kube->device_sets->len; i++)
        if (strcmp(((const struct device_set *)loader->kube->device_sets->pdata[i])->signature,
                   signature) == 0)
            return loader->kube->device_sets->pdata[i];
    return NULL;
}

const struct device_set *device_set_intern(struct loader *loader, const char *signature,
                                           const GArray *devices, const GPtrArray *descriptions)
{
    if (!device_set_find(loader, signature)) {
        struct device_set set = {
            {arena_copy(loader->arena, devices->data,
                        devices->len * sizeof(struct mig_published_device)),
             devices->len},
            arena_copy(loader->arena, descriptions->pdata, descriptions->len * sizeof(gpointer)),
            arena_text(loader->arena, signature)};

        g_ptr_array_add(loader->kube->device_sets, arena_copy(loader->arena, &set, sizeof set));
    }
    return device_set_find(loader, signature);
}

/* One node, while its slices are turned into GPUs. */
struct assembly {
    struct loader *loader;
    const struct mig_model *model;
    const char *product;
    GPtrArray *gpu_names;
    struct mig_gpu_spec gpus[MIG_MAX_GPUS_WITH_SLICES];
    GArray *devices;
    GPtrArray *descriptions;
    GString *signature;
};

static const char *attribute(const struct listed_device *device, const char *name,
                             const char *fallback)
{
    return value_text(value_get(value_get(device->description, "attributes"), name), "string",
                      fallback);
}

static int by_number(const void *a, const void *b)
{
    const char *first = *(const char *const *)a;
    const char *second = *(const char *const *)b;

    return strlen(first) != strlen(second) ? (int)strlen(first) - (int)strlen(second)
                                           : strcmp(first, second);
}

static bool add_device(struct assembly *node, const struct listed_device *listed, uint16_t slice,
                       struct location at, GError **error)
{
    const char *name = attribute(listed, "profile", NULL);
    int profile = name ? mig_model_find_profile(node->model, name) : (int)MIG_WHOLE_GPU;
    guint index = 0;

    if (!mig_model_is_called(node->model, attribute(listed, "productName", node->product)))
        return INPUT_FAIL(error, at,
                          "the node has GPUs of several models; migsim takes one model per node");
    if (profile < 0 || (name && !(node->model->profiles[profile].starts >> listed->start & 1)))
        return INPUT_FAIL(error, at,
                          "%s has no profile %s that starts at slice %u; a scenario can describe "
                          "the model under gpu_models",
                          SHOWN(node->model->name), SHOWN(name), listed->start);
    g_ptr_array_find(node->gpu_names, listed->gpu, &index);

    struct mig_gpu_spec *gpu = &node->gpus[index];
    struct mig_published_device device = {(uint16_t)index, (uint8_t)profile, listed->start, slice};

    if (name && listed->partitionable) {
        gpu->mode = MIG_MODE_DYNAMIC;
    } else if (name && gpu->instance_count < MIG_MAX_SLICES) {
        struct mig_instance *instances =
            ARENA_NEW(node->loader->arena, struct mig_instance, gpu->instance_count + 1);

        for (size_t i = 0; i < gpu->instance_count; i++)
            instances[i] = gpu->instances[i];
        instances[gpu->instance_count] = (struct mig_instance){device.profile, device.start};
        *gpu = (struct mig_gpu_spec){MIG_MODE_FIXED, instances, gpu->instance_count + 1};
    }
    g_array_append_val(node->devices, device);
    g_ptr_array_add(node->descriptions, (gpointer)listed->description);
    g_string_append_printf(node->signature, " %u/%u/%u/%p", index, device.start, slice,
                           (const void *)listed->spelling);
    return true;
}

static bool assemble(struct assembly *node, const GPtrArray *slices, GError **error)
{
    const struct resource_slice *first = slices->pdata[0];

    for (guint i = 0; i < slices->len; i++) {
        const struct resource_slice *slice = slices->pdata[i];

        for (size_t j = 0; j < slice->count; j++)
            if (!g_ptr_array_find(node->gpu_names, slice->devices[j].gpu, NULL))
                g_ptr_array_add(node->gpu_names, (gpointer)slice->devices[j].gpu);
    }
    if (node->gpu_names->len > MIG_MAX_GPUS_WITH_SLICES)
        return INPUT_FAIL(error, first->at, "the slices list %u GPUs; the limit is %d",
                          node->gpu_names->len, MIG_MAX_GPUS_WITH_SLICES);
    g_ptr_array_sort(node->gpu_names, by_number);
    node->product = attribute(first->devices, "productName", "unknown");
    node->model = models_find_or_add(node->loader, node->product);
    for (guint i = 0; i < slices->len; i++) {
        const struct resource_slice *slice = slices->pdata[i];

        for (size_t j = 0; j < slice->count; j++)
            if (!add_device(node, &slice->devices[j], (uint16_t)i, slice->at, error))
                return false;
    }
    return true;
}

static bool apply_to_node(struct loader *loader, const GPtrArray *slices, GError **error)
{
    const struct resource_slice *first = slices->pdata[0];
    g_autoptr(GPtrArray) gpu_names = g_ptr_array_new();
    g_autoptr(GArray) devices = g_array_new(false, false, sizeof(struct mig_published_device));
    g_autoptr(GPtrArray) descriptions = g_ptr_array_new();
    g_autoptr(GString) signature = g_string_new("listed");
    struct assembly assembly = {.loader = loader,
                                .gpu_names = gpu_names,
                                .devices = devices,
                                .descriptions = descriptions,
                                .signature = signature};
    struct mig_node_spec unlimited = {.name = first->node,
                                      .cpu_milli = MIG_NO_LIMIT,
                                      .memory_bytes = MIG_NO_LIMIT,
                                      .pod_limit = MIG_NO_LIMIT,
                                      .claims_only = true};

    if (!assemble(&assembly, slices, error))
        return false;
    if (inventory_find(loader, first->node) == MIG_NO_NODE) {
        input_warn(loader->warnings, (struct location){first->at.path, 0},
                   "ResourceSlices name a node that no Node describes; it gets no limit on CPU or "
                   "memory, and no labels");
        if (!inventory_add(loader, &unlimited, first->at, error))
            return false;
    }

    struct mig_node_spec *node =
        &g_array_index(loader->nodes, struct mig_node_spec, inventory_find(loader, first->node));

    loader->gpu_count += (size_t)gpu_names->len - node->gpu_count;
    node->claims_only |= !node->gpu_count;
    node->model = assembly.model;
    node->gpu_count = gpu_names->len;
    node->gpus = arena_copy(loader->arena, assembly.gpus, gpu_names->len * sizeof *assembly.gpus);
    node->slices = &device_set_intern(loader, signature->str, devices, descriptions)->slices;
    node->pair_scores = NULL;
    return true;
}

bool slices_apply(struct loader *loader, GError **error)
{
    g_autoptr(GHashTable) by_node =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();

    for (guint i = 0; i < loader->kube->slices->len; i++) {
        struct resource_slice *slice = loader->kube->slices->pdata[i];
        GPtrArray *own = g_hash_table_lookup(by_node, slice->node);

        if (!own) {
            g_hash_table_insert(by_node, (gpointer)slice->node, own = g_ptr_array_new());
            g_ptr_array_add(nodes, own);
        }

        int64_t newest = own->len ? ((const struct resource_slice *)own->pdata[0])->generation : 0;

        if (slice->generation > newest) /* Only a pool's newest generation counts. */
            g_ptr_array_set_size(own, 0);
        if (slice->generation >= newest)
            g_ptr_array_add(own, slice);
    }
    g_ptr_array_set_size(loader->kube->slices, 0);
    for (guint i = 0; i < nodes->len; i++)
        if (!apply_to_node(loader, nodes->pdata[i], error))
            return false;
    return true;
}
