#include "traces/kube/dra/device_sets.h"

#include <string.h>

#include "traces/kube/dra/slices.h"
#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"

struct device_sets {
    GPtrArray *all;
    GHashTable *by_signature;
    GHashTable *minors; /* From a node's name to the N of each of its gpu-N. */
};

DEFINE_LOADER_STATE(device_sets, arena_pointers(arena), arena_table(arena, g_free),
                    arena_table(arena, NULL))

/* `signature` must spell out the devices. NULL if no such set has been added. */
static const struct device_set *device_set_find(const struct loader *loader, const char *signature)
{
    return g_hash_table_lookup(device_sets_of(loader)->by_signature, signature);
}

static const struct device_set *device_set_add(struct loader *loader, const char *signature,
                                               const struct mig_model *model, const GArray *devices,
                                               const GPtrArray *descriptions)
{
    struct device_set *set = ARENA_MAKE(
        loader->arena, struct device_set,
        {arena_copy(loader->arena, devices->data,
                    devices->len * sizeof(struct mig_published_device)),
         devices->len},
        arena_copy(loader->arena, descriptions->pdata, descriptions->len * sizeof(gpointer)),
        model);

    g_ptr_array_add(device_sets_of(loader)->all, set);
    g_hash_table_insert(device_sets_of(loader)->by_signature, g_strdup(signature), set);
    return set;
}

const GPtrArray *device_sets_all(const struct loader *loader)
{
    return device_sets_of(loader)->all;
}

const struct device_set *device_set_of(const struct mig_node_spec *node)
{
    return (const struct device_set *)node->slices; /* Its first member. */
}

/* One node, while its slices are turned into GPUs. */
struct builder {
    struct loader *loader;
    const struct mig_model *model;
    const char *product;
    unsigned minors[MIG_MAX_GPUS_WITH_SLICES]; /* The N of each gpu-N, ascending. */
    unsigned gpu_count;
    struct mig_gpu_spec gpus[MIG_MAX_GPUS_WITH_SLICES];
    GArray *devices;
    GPtrArray *descriptions;
};

static const char *attribute(const struct listed_device *device, const char *name,
                             const char *fallback)
{
    return value_text(value_get(value_get(device->description, "attributes"), name), "string",
                      fallback);
}

static unsigned index_of(const unsigned *minors, unsigned count, unsigned minor)
{
    unsigned index = 0;

    while (index < count && minors[index] < minor)
        index++;
    return index;
}

static bool add_gpu(struct builder *node, const struct listed_device *listed, struct location at,
                    GError **error)
{
    unsigned index = index_of(node->minors, node->gpu_count, listed->gpu.minor);

    if (index < node->gpu_count && node->minors[index] == listed->gpu.minor)
        return true;
    if (node->gpu_count == MIG_MAX_GPUS_WITH_SLICES)
        return INPUT_FAIL(error, at, "the node's slices pass the limit of %d GPUs",
                          MIG_MAX_GPUS_WITH_SLICES);
    memmove(&node->minors[index + 1], &node->minors[index],
            (node->gpu_count++ - index) * sizeof *node->minors);
    node->minors[index] = listed->gpu.minor;
    if (!node->product)
        node->product = attribute(listed, "productName", "unknown");
    return true;
}

static bool is_overlapped(const struct mig_model *model, const struct mig_gpu_spec *gpu,
                          struct mig_instance instance)
{
    for (size_t i = 0; i < gpu->instance_count; i++) {
        struct mig_instance other = gpu->instances[i];

        if (other.start < instance.start + model->profiles[instance.profile].memory_slices &&
            instance.start < other.start + model->profiles[other.profile].memory_slices)
            return true;
    }
    return false;
}

static bool add_device(struct builder *node, const struct listed_device *listed, uint16_t slice,
                       struct location at, GError **error)
{
    const char *name = attribute(listed, "profile", NULL);
    int profile = name ? mig_model_find_profile(node->model, name) : (int)MIG_WHOLE_GPU;
    unsigned index = index_of(node->minors, node->gpu_count, listed->gpu.minor);

    if (!mig_model_is_called(node->model, attribute(listed, "productName", node->product)))
        return INPUT_FAIL(error, at,
                          "the node has GPUs of several models; migsim takes one model per node");
    if (profile < 0 || (name && !(node->model->profiles[profile].starts >> listed->gpu.start & 1)))
        return INPUT_FAIL(error, at,
                          "%s has no profile %s that starts at slice %u; a scenario can describe "
                          "the model under gpu_models",
                          SHOWN(node->model->name), SHOWN(name), listed->gpu.start);

    struct mig_gpu_spec *gpu = &node->gpus[index];
    struct mig_published_device device = {(uint16_t)index, (uint8_t)profile, listed->gpu.start,
                                          slice};

    if (name && listed->partitionable) {
        gpu->mode = MIG_MODE_DYNAMIC;
    } else if (name) {
        struct mig_instance instance = {device.profile, device.start};

        if (is_overlapped(node->model, gpu, instance))
            return INPUT_FAIL(error, at,
                              "the instances of gpu-%u overlap, but have no consumesCounters; "
                              "dynamic MIG needs the API server's feature gate "
                              "DRAPartitionableDevices",
                              listed->gpu.minor);
        gpu->mode = MIG_MODE_FIXED;
        gpu->instances = arena_append(node->loader->arena, gpu->instances, gpu->instance_count++,
                                      &instance, sizeof instance);
    }
    g_array_append_val(node->devices, device);
    g_ptr_array_add(node->descriptions, (gpointer)listed->description);
    return true;
}

static bool build(struct builder *node, const GPtrArray *slices, GError **error)
{
    for (guint i = 0; i < slices->len; i++) {
        const struct resource_slice *slice = slices->pdata[i];

        for (size_t j = 0; j < slice->count; j++)
            if (!slice->devices[j].name && !add_gpu(node, &slice->devices[j], slice->at, error))
                return false;
    }
    node->model = models_find_or_add(node->loader, node->product);
    for (guint i = 0; i < slices->len; i++) {
        const struct resource_slice *slice = slices->pdata[i];

        for (size_t j = 0; j < slice->count; j++)
            if (!slice->devices[j].name &&
                !add_device(node, &slice->devices[j], (uint16_t)i, slice->at, error))
                return false;
    }
    return true;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The order of slices and of static devices is a matter of chance, and does not make a kind of
 * node. So alike nodes share the order of the first. */
static const struct device_set *find_or_add_set(const struct builder *node, guint slice_count)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(lines, g_strdup_printf("in %u slices", slice_count));
    for (guint i = 0; i < node->devices->len; i++) {
        struct mig_published_device device =
            g_array_index(node->devices, struct mig_published_device, i);

        g_ptr_array_add(lines, g_strdup_printf("%u/%u/%p", device.gpu, device.start,
                                               node->descriptions->pdata[i]));
    }
    g_ptr_array_sort(lines, by_text);
    g_ptr_array_add(lines, NULL);

    g_autofree char *signature = g_strjoinv(" ", (char **)lines->pdata);
    const struct device_set *known = device_set_find(node->loader, signature);

    return known ? known
                 : device_set_add(node->loader, signature, node->model, node->devices,
                                  node->descriptions);
}

static bool apply_to_node(struct loader *loader, const GPtrArray *slices, GError **error)
{
    const struct resource_slice *first = slices->pdata[0];
    g_autoptr(GArray) devices = g_array_new(false, false, sizeof(struct mig_published_device));
    g_autoptr(GPtrArray) descriptions = g_ptr_array_new();
    struct builder builder = {.loader = loader,

                              .devices = devices,
                              .descriptions = descriptions};
    struct mig_node_spec unlimited = {.name = first->node,
                                      .cpu_milli = MIG_NO_LIMIT,
                                      .memory_bytes = MIG_NO_LIMIT,
                                      .pod_limit = MIG_NO_LIMIT,
                                      .claims_only = true};

    if (!build(&builder, slices, error))
        return false;
    if (inventory_find(loader, first->node) == MIG_NO_NODE) {
        input_warn(loader->warnings, (struct location){first->at.path, 0},
                   "ResourceSlices name a node that no Node describes; it gets no limit on CPU or "
                   "memory, and no labels");
        if (!inventory_add(loader, &unlimited, first->at, error))
            return false;
    }

    struct mig_node_spec *node = inventory_node(loader, inventory_find(loader, first->node));

    loader->gpu_count += (size_t)builder.gpu_count - node->gpu_count;
    node->claims_only |= !node->gpu_count;
    if (node->claims_only)
        node->plugin = NULL; /* Its labels may name a MIG strategy, but no device plugin runs. */
    node->model = builder.model;
    node->gpu_count = builder.gpu_count;
    node->gpus = arena_copy(loader->arena, builder.gpus, builder.gpu_count * sizeof *builder.gpus);
    node->slices = &find_or_add_set(&builder, slices->len)->slices;
    node->pair_scores = NULL;
    g_hash_table_insert(
        device_sets_of(loader)->minors, (gpointer)first->node,
        arena_copy(loader->arena, builder.minors, builder.gpu_count * sizeof *builder.minors));
    return true;
}

static bool check_slice(struct loader *loader, const struct resource_slice *slice, GError **error)
{
    const struct resource_pool *pool = slice->pool;

    if (!slice->node)
        return INPUT_FAIL(error, slice->at, "a ResourceSlice of GPUs needs spec.nodeName");
    return pool->slices_read >= pool->slices_stated ||
           loader_refuse_unless_ignored(
               loader, slice->at, "resourceSliceCount",
               FORMATTED("the pool %s has %s, but the files hold %s; get them all with "
                         "\"" GET_SLICES "\"",
                         SHOWN(pool->name), COUNTED((guint64)pool->slices_stated, "ResourceSlice"),
                         COUNTED((guint64)pool->slices_read, "")),
               "a node has only the GPUs of the slices that are there", error);
}

bool slices_apply(struct loader *loader, GError **error)
{
    g_autoptr(GHashTable) by_node =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();

    for (guint i = 0; i < slices_kept(loader)->len; i++) {
        struct resource_slice *slice = slices_kept(loader)->pdata[i];

        if (!slice->gpu_device_count || slice->generation < slice->pool->generation)
            continue;
        if (!check_slice(loader, slice, error))
            return false;

        GPtrArray *own = g_hash_table_lookup(by_node, slice->node);

        if (!own) {
            g_hash_table_insert(by_node, (gpointer)slice->node, own = g_ptr_array_new());
            g_ptr_array_add(nodes, own);
        }
        g_ptr_array_add(own, slice);
    }
    slices_warn_of_other_drivers(loader);
    for (guint i = 0; i < nodes->len; i++)
        if (!apply_to_node(loader, nodes->pdata[i], error))
            return false;
    return true;
}

bool device_set_locate(const struct loader *loader, const struct mig_node_spec *node,
                       const char *name, struct mig_device *device)
{
    const unsigned *minors = g_hash_table_lookup(device_sets_of(loader)->minors, node->name);
    struct gpu_name wanted;

    if (!node->slices || !gpu_name_read(name, &wanted))
        return false;

    unsigned gpu = minors ? index_of(minors, node->gpu_count, wanted.minor) : wanted.minor;

    if (gpu >= node->gpu_count || (minors && minors[gpu] != wanted.minor))
        return false;
    for (size_t i = 0; i < node->slices->device_count; i++) {
        struct mig_published_device own = node->slices->devices[i];
        int id = own.profile == MIG_WHOLE_GPU ? -1 : node->model->profiles[own.profile].id;

        if (own.gpu == gpu && own.start == wanted.start && id == wanted.profile_id) {
            *device =
                (struct mig_device){.gpu = own.gpu, .profile = own.profile, .start = own.start};
            return true;
        }
    }
    return false;
}

static const struct mig_product *product_of(const struct mig_node_spec *node)
{
    const char *label = mig_node_label(node, PRODUCT_LABEL);

    return mig_model_product(node->model, label ? label : "");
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

static const struct value *describe(struct arena *arena, const struct mig_node_spec *node,
                                    struct mig_published_device device)
{
    static const char *const engines[MIG_ENGINE_KINDS] = {"copyEngines", "decoders", "encoders",
                                                          "jpegEngines", "ofaEngines"};
    const struct mig_model *model = node->model;
    const struct mig_product *product = product_of(node);
    bool whole = device.profile == MIG_WHOLE_GPU;
    int index = whole ? mig_model_largest_profile(model) : device.profile;
    /* With dynamic MIG, the driver gives the whole GPU the capacities of its largest profile. */
    bool has_all_memory = index < 0 || (whole && node_gpu(node, device.gpu).mode == MIG_MODE_OFF);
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
    bool slice_per_gpu = node_gpus_in_mode(node, MIG_MODE_DYNAMIC) > 0;

    for (unsigned i = 0; i < node->gpu_count; i++) {
        struct mig_gpu_spec gpu = node_gpu(node, i);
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
        struct mig_gpu_spec gpu = node_gpu(node, i);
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

    list_devices(node, devices);
    for (guint i = 0; i < devices->len; i++)
        g_ptr_array_add(descriptions,
                        (gpointer)describe(loader->arena, node,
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
