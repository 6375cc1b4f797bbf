#include "traces/kube/nodes/sharing.h"

#include <string.h>
#include <yajl/yajl_tree.h>

#include "migpolicy/parts.h"
#include "traces/gpus/plugin_config.h"
#include "traces/kube/nodes/cloud_gpus.h"
#include "traces/loader/gpu_models.h"
#include "traces/model/node.h"
#include "traces/model/sharing_schemes.h"
#include "traces/requests/resource_name.h"

/* One GPU of the annotation in which HAMi or Volcano lists a node's GPUs. */
struct registered_gpu {
    int64_t split_count;
    int64_t memory_mib;
    int64_t cores;
    const char *type; /* Interned. */
    bool healthy;
    bool cuts_instances; /* Its mode is "mig". */
};

typedef struct yajl_val_s RegisterJson;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RegisterJson, yajl_tree_free)

/* Both forms have the same fields, and those that do not matter are passed over. */
static bool set_field(struct registered_gpu *gpu, const char *name, const char *text,
                      struct field whole, GError **error)
{
    struct phrase title = phrase_printf("a GPU's %s in %s", SHOWN(name), whole.name);
    struct field field = {title.text, text, whole.at};
    int64_t *number = strcmp(name, "count") == 0     ? &gpu->split_count
                      : strcmp(name, "devmem") == 0  ? &gpu->memory_mib
                      : strcmp(name, "devcore") == 0 ? &gpu->cores
                                                     : NULL;

    if (strcmp(name, "type") == 0)
        gpu->type = g_intern_string(text);
    gpu->cuts_instances |= strcmp(name, "mode") == 0 && strcmp(text, "mig") == 0;
    if (strcmp(name, "health") == 0)
        return field_boolean(field, &gpu->healthy, error);
    return !number || field_integer(field, 0, INT32_MAX, number, error);
}

static bool read_json(struct field text, GArray *gpus, GError **error)
{
    g_autoptr(RegisterJson) list = yajl_tree_parse(text.text, NULL, 0);

    if (!YAJL_IS_ARRAY(list))
        return FIELD_FAIL(text, error, "a whole JSON list of GPUs");
    for (size_t i = 0; i < list->u.array.len; i++) {
        yajl_val item = list->u.array.values[i];
        struct registered_gpu gpu = {0};

        if (!YAJL_IS_OBJECT(item))
            return FIELD_FAIL(text, error, "a JSON list with an object for each GPU");
        for (size_t at = 0; at < item->u.object.len; at++) {
            yajl_val value = item->u.object.values[at];
            const char *scalar = YAJL_IS_STRING(value)   ? value->u.string
                                 : YAJL_IS_NUMBER(value) ? value->u.number.r
                                 : YAJL_IS_TRUE(value)   ? "true"
                                                         : "false";

            if (!set_field(&gpu, item->u.object.keys[at], scalar, text, error))
                return false;
        }
        g_array_append_val(gpus, gpu);
    }
    return true;
}

/* Later versions add fields, of which the mode is the last. */
static bool read_entry(const struct sharing_scheme *scheme, const char *entry, struct field text,
                       GArray *gpus, GError **error)
{
    g_auto(GStrv) names = g_strsplit(scheme->register_fields, ",", -1);
    g_auto(GStrv) fields = g_strsplit(entry, ",", -1);
    guint known = g_strv_length(names);
    guint count = g_strv_length(fields);
    struct registered_gpu gpu = {0};

    if (count < known)
        return FIELD_FAIL(text, error, FORMATTED("\"%s:\" for each GPU", scheme->register_fields));
    for (guint i = 0; i < count; i++)
        if (!set_field(&gpu, i < known ? names[i] : "mode", g_strstrip(fields[i]), text, error))
            return false;
    g_array_append_val(gpus, gpu);
    return true;
}

/* Append a struct registered_gpu for each. */
static bool gpu_register_read(const struct sharing_scheme *scheme, struct field text, GArray *gpus,
                              GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text.text));

    if (g_str_has_suffix(bare, "..."))
        return INPUT_FAIL(error, text.at,
                          "the list of GPUs in %s is cut off; save the nodes with \"kubectl get "
                          "nodes -o yaml\"",
                          text.name);
    if (*bare == '[')
        return read_json(text, gpus, error);

    g_auto(GStrv) entries = g_strsplit(bare, ":", -1);

    for (char **entry = entries; *entry; entry++)
        if (**entry && !read_entry(scheme, *entry, text, gpus, error))
            return false;
    return true;
}

#define VENDOR_BEFORE_TYPE "NVIDIA-"
#define LEAST_MEMORY_MIB 1024 /* A GPU with a smaller figure has it in GiB. */

struct shared_node {
    struct loader *loader;
    const struct value *allocatable;
    struct mig_node_spec *spec;
};

/* -1 if the node does not list it. The caller has checked all that it does list. */
static int64_t allocatable_of(const struct shared_node *node, const char *resource)
{
    const struct value *value = resource ? value_get(node->allocatable, resource) : NULL;
    int64_t amount = -1;

    return value && field_quantity(value_field(value), &amount, NULL) ? amount : -1;
}

/* The label goes first in the list, where it hides any other of that key. */
static void add_label(const struct shared_node *node, const char *key, const char *value)
{
    struct mig_node_spec *spec = node->spec;
    struct mig_label *labels =
        ARENA_NEW(node->loader->arena, struct mig_label, spec->label_count + 1);

    labels[0] = (struct mig_label){key, value};
    for (size_t i = 0; i < spec->label_count; i++)
        labels[i + 1] = spec->labels[i];
    spec->labels = labels;
    spec->label_count++;
}

static void add_number(const struct shared_node *node, const char *key, int64_t number)
{
    if (number)
        add_label(node, key, arena_printf(node->loader->arena, "%" G_GINT64_FORMAT, number));
}

static bool stands_for_gpus(const struct loader *loader, const char *resource)
{
    return resource_name_as_given(loader, resource).kind != RESOURCE_COUNTER ||
           strcmp(resource, sharing_schemes[SCHEME_ALIYUN].node_count) == 0;
}

/* NULL if there are too many. */
static struct mig_gpu_spec *give_gpus(const struct shared_node *node, const char *model,
                                      int64_t count, GError **error)
{
    static const struct mig_plugin_config no_replicas = {.strategy = MIG_STRATEGY_MIXED};
    struct mig_node_spec *spec = node->spec;

    if (count > MIG_MAX_GPUS_PER_NODE) {
        input_set_error(error, node->allocatable->at, "node %s has %s; the limit is 1,024",
                        SHOWN(spec->name), COUNTED((guint64)count, "GPU"));
        return NULL;
    }

    struct mig_gpu_spec *gpus = ARENA_NEW(node->loader->arena, struct mig_gpu_spec, (size_t)count);
    struct mig_counter *counters =
        ARENA_NEW(node->loader->arena, struct mig_counter, spec->counter_count);
    size_t kept = 0;

    for (size_t i = 0; i < spec->counter_count; i++)
        if (!stands_for_gpus(node->loader, spec->counters[i].resource))
            counters[kept++] = spec->counters[i];
    spec->counters = counters;
    spec->counter_count = kept;
    spec->model = models_find_or_add(node->loader, model);
    spec->gpus = gpus;
    spec->gpu_count = (unsigned)count;
    spec->plugin = &no_replicas;
    return gpus;
}

/* Pods that ask for plain GPUs fit only where the node lists those. */
static void mark_scheme(const struct shared_node *node, const struct sharing_scheme *scheme)
{
    add_label(node, MIG_LABEL_SCHEME, scheme->name);
    node->spec->claims_only = allocatable_of(node, MIG_GPU_RESOURCE) <= 0;
}

static bool refuse_gpus(const struct shared_node *node, struct location at, const char *name,
                        const char *problem, const char *effect, GError **error)
{
    return loader_refuse_unless_ignored(node->loader, at, name,
                                        FORMATTED("node %s %s", SHOWN(node->spec->name), problem),
                                        effect, error);
}

/* A node has one kind of GPU, which is the smallest that it lists. NULL for an error. */
static const struct registered_gpu *typical_gpu(const struct shared_node *node, const GArray *gpus,
                                                struct location at, GError **error)
{
    const struct registered_gpu *typical = NULL;
    bool differ = false;
    bool cuts = false;

    for (guint i = 0; i < gpus->len; i++) {
        const struct registered_gpu *gpu = &g_array_index(gpus, struct registered_gpu, i);

        if (!gpu->healthy)
            continue;
        cuts |= gpu->cuts_instances;
        differ |=
            typical && (gpu->memory_mib != typical->memory_mib || gpu->cores != typical->cores ||
                        gpu->split_count != typical->split_count);
        typical = !typical || gpu->memory_mib < typical->memory_mib ? gpu : typical;
    }
    if ((differ && !refuse_gpus(node, at, "unlike-gpus",
                                "has GPUs that differ in memory, cores or split count",
                                "all of a node's GPUs count as its smallest", error)) ||
        (cuts &&
         !refuse_gpus(node, at, "vgpu-mig",
                      "gives its pods MIG instances in place of the memory that they ask for",
                      "pods take only the memory that they ask for", error)))
        return NULL;
    return typical ? typical : &g_array_index(gpus, struct registered_gpu, 0);
}

static bool offers_devices(const struct shared_node *node)
{
    FOR_EACH_CHILD(entry, node->allocatable)
        if (resource_name_as_given(node->loader, entry->name).kind == RESOURCE_DEVICE &&
            allocatable_of(node, entry->name) > 0)
            return true;
    return false;
}

/* The annotation outlives its device plugin. What the node offers then is another plugin's. */
static bool is_stale(const struct shared_node *node, const struct sharing_scheme *scheme,
                     const GArray *gpus)
{
    int64_t offered = allocatable_of(node, scheme->keys[KEY_COUNT]);
    int64_t healthy_slots = 0;

    for (guint i = 0; i < gpus->len; i++) {
        const struct registered_gpu *gpu = &g_array_index(gpus, struct registered_gpu, i);

        healthy_slots += gpu->healthy ? gpu->split_count : 0;
    }
    if (offered > 0)
        return offered <= gpus->len && offered < healthy_slots &&
               strcmp(scheme->keys[KEY_COUNT], MIG_GPU_RESOURCE) == 0;
    return offers_devices(node);
}

static bool read_registered(const struct shared_node *node, const struct sharing_scheme *scheme,
                            const struct value *annotation, GError **error)
{
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(struct registered_gpu));
    int64_t offered = allocatable_of(node, scheme->keys[KEY_COUNT]);

    if (annotation && !gpu_register_read(scheme, value_field(annotation), listed, error))
        return false;
    if (!annotation || !listed->len)
        return offered <= 0 ||
               (!annotation && strcmp(scheme->keys[KEY_COUNT], MIG_GPU_RESOURCE) == 0) ||
               INPUT_FAIL(error, node->allocatable->at,
                          "node %s offers %s, but has no annotation %s that lists its GPUs; save "
                          "the nodes with \"kubectl get nodes -o yaml\"",
                          SHOWN(node->spec->name), scheme->keys[KEY_COUNT], scheme->node_register);
    if (is_stale(node, scheme, listed))
        return true;

    const struct registered_gpu *typical = typical_gpu(node, listed, annotation->at, error);
    const char *type = typical && typical->type ? typical->type : "unknown";

    type += g_str_has_prefix(type, VENDOR_BEFORE_TYPE) ? strlen(VENDOR_BEFORE_TYPE) : 0;

    struct mig_gpu_spec *gpus = typical ? give_gpus(node, type, listed->len, error) : NULL;

    if (!gpus)
        return false;
    /* A fixed layout of no instances offers nothing. */
    for (guint i = 0; i < listed->len; i++) {
        const struct registered_gpu *gpu = &g_array_index(listed, struct registered_gpu, i);

        if (!gpu->healthy || !gpu->split_count || offered <= 0)
            gpus[i].mode = MIG_MODE_FIXED;
    }
    mark_scheme(node, scheme);
    add_number(node, MIG_LABEL_MEMORY, typical->memory_mib);
    add_number(node, MIG_LABEL_CORES, typical->cores);
    add_number(node, MIG_LABEL_SPLIT, typical->split_count);
    return true;
}

static const char *model_name(const struct shared_node *node, const char *label)
{
    const char *names[] = {label ? mig_node_label(node->spec, label) : NULL,
                           product_label_read(mig_node_label(node->spec, PRODUCT_LABEL)).product,
                           cloud_gpus_of(node->spec).product};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i])
            return names[i];
    return value_text(node->loader->entry, "gpu", "unknown");
}

static bool read_counted(const struct shared_node *node, const struct sharing_scheme *scheme,
                         GError **error)
{
    int64_t count = allocatable_of(node, scheme->node_count);
    int64_t memory = allocatable_of(node, scheme->node_memory);

    if (count <= 0)
        return memory <= 0 ||
               INPUT_FAIL(error, node->allocatable->at,
                          "node %s offers %s, but no %s says how many GPUs that is; add it to "
                          "status.allocatable",
                          SHOWN(node->spec->name), scheme->node_memory, scheme->node_count);
    if (scheme->node_memory && memory < count)
        return true;
    if (!give_gpus(node, model_name(node, scheme->model_label), count, error))
        return false;
    if (!scheme->name)
        return true;
    memory /= count;
    mark_scheme(node, scheme);
    if (memory >= LEAST_MEMORY_MIB)
        add_label(node, LABEL_MEMORY_IN_MIB, "true");
    add_number(node, MIG_LABEL_MEMORY,
               memory >= LEAST_MEMORY_MIB ? memory : memory * scheme->memory_unit_mib);
    return true;
}

/* InstaSlice lists, of every profile, as many instances as the GPUs could hold. */
static bool read_cut_on_demand(const struct shared_node *node, GError **error)
{
    const char *product = model_name(node, NULL);

    FOR_EACH_CHILD(entry, node->allocatable) {
        const char *name = resource_on_demand_profile(entry->name);
        int64_t amount = name ? allocatable_of(node, entry->name) : 0;

        if (amount <= 0)
            continue;

        const struct mig_model *model = models_find_or_add(node->loader, product);
        int profile = mig_model_find_profile(model, name);

        if (profile < 0)
            return INPUT_FAIL(
                error, entry->at,
                "node %s offers %s, which is no profile of its GPU model \"%s\"; give "
                "it the right label nvidia.com/gpu.product",
                SHOWN(node->spec->name), SHOWN(entry->name), SHOWN(product));

        int64_t each = model->profiles[profile].max_instances;
        struct mig_gpu_spec *gpus = give_gpus(node, product, (amount + each - 1) / each, error);

        for (unsigned i = 0; gpus && i < node->spec->gpu_count; i++)
            gpus[i].mode = MIG_MODE_DYNAMIC;
        return gpus != NULL;
    }
    return true;
}

static const struct value *find_register(const struct value *annotations,
                                         const struct sharing_scheme *scheme)
{
    const struct value *list = value_get(annotations, scheme->node_register);

    return list || !scheme->former_register ? list
                                            : value_get(annotations, scheme->former_register);
}

bool node_shares_read(struct loader *loader, const struct value *object,
                      const struct value *allocatable, struct mig_node_spec *node, GError **error)
{
    const struct value *annotations = value_path(object, "metadata annotations");
    struct shared_node reading = {loader, allocatable, node};

    for (const struct sharing_scheme *scheme = sharing_schemes;
         !node->gpu_count && scheme < sharing_schemes + SCHEMES; scheme++)
        if (scheme->node_register
                ? !read_registered(&reading, scheme, find_register(annotations, scheme), error)
                : !read_counted(&reading, scheme, error))
            return false;
    if (!node->gpu_count && !read_cut_on_demand(&reading, error))
        return false;
    if (node->gpu_count || offers_devices(&reading))
        return true;
    for (size_t i = 0; i < node->counter_count; i++)
        if (!resource_check_counted_gpu(loader, node->counters[i].resource, allocatable->at, error))
            return false;
    return true;
}
