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

const struct device_set *device_set_find(const struct loader *loader, const char *signature)
{
    return g_hash_table_lookup(device_sets_of(loader)->by_signature, signature);
}

const struct device_set *device_set_add(struct loader *loader, const char *signature,
                                        const struct mig_model *model, const GArray *devices,
                                        const GPtrArray *descriptions)
{
    struct device_set *set = ARENA_NEW(loader->arena, struct device_set, 1);

    *set = (struct device_set){
        {arena_copy(loader->arena, devices->data,
                    devices->len * sizeof(struct mig_published_device)),
         devices->len},
        arena_copy(loader->arena, descriptions->pdata, descriptions->len * sizeof(gpointer)),
        model};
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
struct assembly {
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

static bool add_gpu(struct assembly *node, const struct listed_device *listed, struct location at,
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

static bool add_device(struct assembly *node, const struct listed_device *listed, uint16_t slice,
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
    } else if (name && gpu->instance_count < MIG_MAX_SLICES) {
        struct mig_instance instance = {device.profile, device.start};

        gpu->mode = MIG_MODE_FIXED;
        gpu->instances = arena_append(node->loader->arena, gpu->instances, gpu->instance_count++,
                                      &instance, sizeof instance);
    }
    g_array_append_val(node->devices, device);
    g_ptr_array_add(node->descriptions, (gpointer)listed->description);
    return true;
}

static bool assemble(struct assembly *node, const GPtrArray *slices, GError **error)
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
static const struct device_set *set_of_assembly(const struct assembly *node, guint slice_count)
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
    struct assembly assembly = {.loader = loader,

                                .devices = devices,
                                .descriptions = descriptions};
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

    struct mig_node_spec *node = inventory_node(loader, inventory_find(loader, first->node));

    loader->gpu_count += (size_t)assembly.gpu_count - node->gpu_count;
    node->claims_only |= !node->gpu_count;
    if (node->claims_only)
        node->plugin = NULL; /* Its labels may name a MIG strategy, but no device plugin runs. */
    node->model = assembly.model;
    node->gpu_count = assembly.gpu_count;
    node->gpus =
        arena_copy(loader->arena, assembly.gpus, assembly.gpu_count * sizeof *assembly.gpus);
    node->slices = &set_of_assembly(&assembly, slices->len)->slices;
    node->pair_scores = NULL;
    g_hash_table_insert(
        device_sets_of(loader)->minors, (gpointer)first->node,
        arena_copy(loader->arena, assembly.minors, assembly.gpu_count * sizeof *assembly.minors));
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
