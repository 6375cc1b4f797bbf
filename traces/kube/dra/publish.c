#include "traces/kube/dra/publish.h"

#include <string.h>

#include "traces/kube/dra/device_sets.h"
#include "traces/loader/inventory.h"

struct publication {
    struct loader *loader;
    const struct mig_node_spec *node;
};

static const struct mig_product *product_of(const struct mig_node_spec *node)
{
    const char *label = mig_node_label(node, PRODUCT_LABEL);

    return mig_model_product(node->model, label ? label : "");
}

static struct mig_gpu_spec gpu_of(const struct mig_node_spec *node, unsigned index)
{
    return node->gpus ? node->gpus[index] : (struct mig_gpu_spec){0};
}

static void add_entry(struct arena *arena, struct value *map, const char *name, const char *type,
                      const char *text)
{
    if (text)
        value_add(arena, value_add(arena, map, VALUE_MAP, name), VALUE_TEXT, type)->text = text;
}

/* What no source gives is left out, so that a selector which needs it is reported. */
static void add_capacity(struct arena *arena, struct value *capacity, const char *name, int amount,
                         const char *unit)
{
    add_entry(arena, capacity, name, "value",
              amount == MIG_UNKNOWN ? NULL : arena_printf(arena, "%d%s", amount, unit));
}

static const struct value *describe(const struct publication *publication,
                                    struct mig_published_device device)
{
    static const char *const engines[MIG_ENGINE_KINDS] = {"copyEngines", "decoders", "encoders",
                                                          "jpegEngines", "ofaEngines"};
    struct arena *arena = publication->loader->arena;
    const struct mig_model *model = publication->node->model;
    const struct mig_product *product = product_of(publication->node);
    bool whole = device.profile == MIG_WHOLE_GPU;
    int index = whole ? mig_model_largest_profile(model) : device.profile;
    /* With dynamic MIG, the driver gives the whole GPU the capacities of its largest profile. */
    bool has_all_memory =
        index < 0 || (whole && gpu_of(publication->node, device.gpu).mode == MIG_MODE_OFF);
    struct value *root = value_create(arena, VALUE_MAP, "device", (struct location){0});
    struct value *attributes = value_add(arena, root, VALUE_MAP, "attributes");
    struct value *capacity = value_add(arena, root, VALUE_MAP, "capacity");
    char *architecture = arena_text(arena, model->architecture);

    if (architecture)
        *architecture = g_ascii_toupper(*architecture);
    add_entry(arena, attributes, "type", "string", whole ? "gpu" : "mig");
    add_entry(arena, attributes, "profile", "string", whole ? NULL : model->profiles[index].name);
    add_entry(arena, attributes, "index", "int",
              whole ? arena_printf(arena, "%u", device.gpu) : NULL);
    add_entry(arena, attributes, "productName", "string",
              product ? product->driver_name : model->name);
    add_entry(arena, attributes, "brand", "string", "Nvidia");
    add_entry(arena, attributes, "architecture", "string", architecture);
    add_entry(arena, attributes, "cudaComputeCapability", "version",
              model->compute_capability ? arena_printf(arena, "%s.0", model->compute_capability)
                                        : NULL);
    add_capacity(arena, capacity, "memory",
                 has_all_memory ? model->memory_mib : model->profiles[index].memory_mib, "Mi");
    add_capacity(arena, capacity, "multiprocessors",
                 index < 0 ? model->multiprocessors : model->profiles[index].multiprocessors, "");
    for (size_t engine = 0; index >= 0 && engine < MIG_ENGINE_KINDS; engine++)
        add_capacity(arena, capacity, engines[engine], model->profiles[index].engines[engine], "");
    return root;
}

static struct phrase device_name(const struct mig_model *model,
                                 const struct mig_published_device *device)
{
    if (device->profile == MIG_WHOLE_GPU)
        return (struct phrase){""};

    const struct mig_profile *profile = &model->profiles[device->profile];
    g_autoptr(GString) name = g_string_new(profile->name);

    g_string_replace(name, ".", "", 0);
    g_string_replace(name, "+", "-", 0);
    return phrase_printf("%s-%d-%u", name->str, profile->id, device->start);
}

static int by_gpu_then_name(const void *a, const void *b, void *model)
{
    const struct mig_published_device *first = a;
    const struct mig_published_device *second = b;

    return first->gpu != second->gpu
               ? first->gpu - second->gpu
               : strcmp(device_name(model, first).text, device_name(model, second).text);
}

/* With dynamic MIG each GPU has a slice of its own. Otherwise the node has one. */
static void list_devices(const struct mig_node_spec *node, GArray *devices)
{
    bool slice_per_gpu = false;

    for (unsigned i = 0; node->gpus && i < node->gpu_count; i++)
        slice_per_gpu |= node->gpus[i].mode == MIG_MODE_DYNAMIC;
    for (unsigned i = 0; i < node->gpu_count; i++) {
        struct mig_gpu_spec gpu = gpu_of(node, i);
        struct mig_published_device device = {
            .gpu = (uint16_t)i, .profile = MIG_WHOLE_GPU, .slice = slice_per_gpu ? (uint16_t)i : 0};

        if (gpu.mode != MIG_MODE_FIXED)
            g_array_append_val(devices, device);
        for (size_t j = 0; j < gpu.instance_count; j++) {
            device.profile = gpu.instances[j].profile;
            device.start = gpu.instances[j].start;
            g_array_append_val(devices, device);
        }
        for (device.profile = 0;
             gpu.mode == MIG_MODE_DYNAMIC && device.profile < node->model->profile_count;
             device.profile++)
            for (device.start = 0; device.start < MIG_MAX_SLICES; device.start++)
                if (node->model->profiles[device.profile].starts >> device.start & 1)
                    g_array_append_val(devices, device);
    }
    g_array_sort_with_data(devices, by_gpu_then_name, (gpointer)node->model);
}

/* All that the devices depend on, by content: nodes with different sets are of different kinds. */
static char *signature_of(const struct mig_node_spec *node)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "published %p %p ", (const void *)node->model,
                    (const void *)product_of(node));
    for (unsigned i = 0; i < node->gpu_count; i++) {
        struct mig_gpu_spec gpu = gpu_of(node, i);
        char profiles[MIG_MAX_SLICES + 1] = "";

        memset(profiles, '.', gpu.instance_count ? MIG_MAX_SLICES : 0);
        for (size_t j = 0; j < gpu.instance_count; j++)
            profiles[gpu.instances[j].start] = (char)('A' + gpu.instances[j].profile);
        g_string_append(g_string_append_c(text, (char)('0' + gpu.mode)), profiles);
    }
    return g_string_free(text, false);
}

static const struct device_set *publish_node(struct loader *loader,
                                             const struct mig_node_spec *node)
{
    g_autofree char *signature = signature_of(node);
    const struct device_set *known = device_set_find(loader, signature);

    if (known)
        return known;

    g_autoptr(GArray) devices = g_array_new(false, false, sizeof(struct mig_published_device));
    g_autoptr(GPtrArray) descriptions = g_ptr_array_new();
    struct publication publication = {loader, node};

    list_devices(node, devices);
    for (guint i = 0; i < devices->len; i++)
        g_ptr_array_add(descriptions,
                        (gpointer)describe(&publication,
                                           g_array_index(devices, struct mig_published_device, i)));
    return device_set_add(loader, signature, node->model, devices, descriptions);
}

void slices_publish_node(struct loader *loader, struct mig_node_spec *node)
{
    if (node->gpu_count && node->gpu_count <= MIG_MAX_GPUS_WITH_SLICES)
        node->slices = &publish_node(loader, node)->slices;
}

void slices_publish(struct loader *loader, guint first)
{
    for (guint i = first; i < loader->nodes->len; i++)
        slices_publish_node(loader, inventory_node(loader, i));
}
