#include "traces/kube/node_gpus.h"

#include <string.h>

#include "traces/kube/instance_layout.h"
#include "traces/kube/objects.h"
#include "traces/nodes/models.h"

/* What the node offers, in devices. */
struct offer {
    struct location at;
    char *product;
    const char *single_profile; /* Under the single strategy: what each nvidia.com/gpu is. */
    int64_t labelled_count;     /* gpu.count, or -1. */
    unsigned whole;
    struct instance_count instances[MIG_MAX_PROFILES];
    size_t kinds;
    struct mig_shared_resource shared[MIG_MAX_PROFILES + 1];
    struct mig_plugin_config plugin;
};

bool is_gpu_resource(const char *name)
{
    return strcmp(name, MIG_GPU_RESOURCE) == 0 ||
           strcmp(name, MIG_GPU_RESOURCE MIG_SHARED_SUFFIX) == 0 ||
           (g_str_has_prefix(name, MIG_PROFILE_RESOURCE_PREFIX) &&
            g_ascii_isdigit(name[strlen(MIG_PROFILE_RESOURCE_PREFIX)]));
}

static const char *label_of(const struct mig_node_spec *node, const char *resource,
                            const char *suffix, const char *fallback)
{
    const char *value = mig_node_label(node, phrase_printf("%s.%s", resource, suffix).text);

    return value ? value : fallback;
}

static bool number_label(const struct mig_node_spec *node, const char *resource, const char *suffix,
                         struct location at, int64_t *out, GError **error)
{
    const char *text = label_of(node, resource, suffix, NULL);

    return !text ||
           field_integer(
               (struct field){phrase_printf("the label %s.%s", resource, suffix).text, text, at}, 0,
               100000, out, error);
}

/* "PRODUCT[-MIG-PROFILE][-SHARED]" */
static void read_product(struct loader *loader, const struct mig_node_spec *node,
                         struct offer *offer)
{
    offer->product =
        arena_text(loader->arena, label_of(node, MIG_GPU_RESOURCE, "product", "unknown"));
    if (g_str_has_suffix(offer->product, "-SHARED"))
        offer->product[strlen(offer->product) - strlen("-SHARED")] = '\0';

    char *mig = strstr(offer->product, "-MIG-");

    if (mig) {
        *mig = '\0';
        offer->single_profile = mig + strlen("-MIG-");
        offer->plugin.strategy = MIG_STRATEGY_SINGLE;
    }
}

static bool add_resource(struct loader *loader, const struct mig_node_spec *node,
                         const struct value *entry, struct offer *offer, GError **error)
{
    char *resource = arena_text(loader->arena, entry->name);
    bool renamed = g_str_has_suffix(resource, MIG_SHARED_SUFFIX);
    int64_t amount = 0;
    int64_t replicas = 1;
    int64_t labelled = 0;

    if (renamed)
        resource[strlen(resource) - strlen(MIG_SHARED_SUFFIX)] = '\0';
    if (!field_quantity(value_field(entry), &amount, error) ||
        !number_label(node, resource, "replicas", entry->at, &replicas, error))
        return false;
    replicas = MAX(replicas, 1);
    if (strcmp(resource, MIG_GPU_RESOURCE) != 0 &&
        !number_label(node, resource, "count", entry->at, &labelled, error))
        return false;
    if (amount && amount < labelled * replicas)
        input_warn(
            loader->warnings, entry->at,
            "node %s offers fewer %s than its label %s.count says; the rest count as stranded",
            SHOWN(node->name), SHOWN(entry->name), SHOWN(resource));
    if (!amount)
        return true;
    if (amount % replicas || replicas > MIG_MAX_REPLICAS || (renamed && replicas == 1)) {
        input_warn(loader->warnings, entry->at,
                   "node %s: %s does not match its replicas label, so its units stay as plain "
                   "counted devices",
                   SHOWN(node->name), SHOWN(entry->name));
        replicas = 1;
    }
    if (amount / replicas > (int64_t)MIG_MAX_GPUS_PER_NODE || offer->kinds == MIG_MAX_PROFILES)
        return FIELD_FAIL(value_field(entry), error,
                          "at most 1,024 devices, of at most 30 profiles");
    if (replicas > 1 || renamed)
        offer->shared[offer->plugin.shared_count++] =
            (struct mig_shared_resource){resource, (unsigned)replicas};
    offer->plugin.rename_shared |= renamed;
    offer->plugin.refuse_several_replicas |=
        strcmp(label_of(node, resource, "sharing-strategy", ""), "mps") == 0;

    const char *profile = strcmp(resource, MIG_GPU_RESOURCE) == 0
                              ? offer->single_profile
                              : resource + strlen(MIG_PROFILE_RESOURCE_PREFIX);

    if (profile)
        offer->instances[offer->kinds++] =
            (struct instance_count){profile, (unsigned)(amount / replicas)};
    else
        offer->whole += (unsigned)(amount / replicas);
    return true;
}

/* The GPUs that hold instances, or 0 if the labels do not say. */
static unsigned gpus_with_instances(const struct offer *offer, const struct mig_model *model)
{
    int profile = offer->single_profile ? mig_model_find_profile(model, offer->single_profile) : -1;

    if (offer->labelled_count < 0 || (offer->single_profile && profile < 0))
        return 0;
    if (profile < 0)
        return offer->labelled_count > offer->whole ? (unsigned)offer->labelled_count - offer->whole
                                                    : 0;

    /* gpu.count counts instances here. Every GPU is taken to be as full as an equal split allows.
     */
    unsigned each = model->profiles[profile].max_instances;

    while (offer->labelled_count % each)
        each--;
    return (unsigned)offer->labelled_count / each;
}

/* What nodes that offer the same have in common. */
struct inferred {
    const struct mig_model *model;
    struct mig_gpu_spec *gpus;
    unsigned gpu_count;
    const char *warning;
};

static const char *place_instances(struct loader *loader, const struct offer *offer,
                                   struct inferred *out, GArray *gpus)
{
    unsigned room = gpus_with_instances(offer, out->model);
    bool exceeds = !offer->single_profile && offer->labelled_count >= 0;

    if (!offer->kinds)
        return NULL;
    if (room &&
        instance_layout_fit(loader->arena, out->model, offer->instances, offer->kinds, room, gpus))
        return NULL;
    out->model = instance_layout_count(loader, out->model, offer->instances, offer->kinds, gpus);
    if (exceeds && gpus->len > offer->labelled_count)
        return arena_printf(loader->arena,
                            "its resources add up to more GPUs than its nvidia.com/gpu.count of "
                            "%d. They stay as plain counted devices, on %u GPUs",
                            (int)offer->labelled_count, gpus->len);
    return "its MIG devices fit no known layout, or no label says how many GPUs it has. They stay "
           "as plain counted devices, with made-up positions and sizes";
}

static const struct inferred *infer(struct loader *loader, const struct offer *offer)
{
    struct inferred *out = ARENA_NEW(loader->arena, struct inferred, 1);
    g_autoptr(GArray) gpus =
        g_array_set_size(g_array_new(false, true, sizeof(struct mig_gpu_spec)), offer->whole);

    out->model = models_find_or_add(loader, offer->product);

    int64_t labelled_gpus = gpus_with_instances(offer, out->model);

    out->warning = place_instances(loader, offer, out, gpus);

    /* Under the single strategy gpu.count counts instances. */
    int offered = (int)(offer->single_profile ? offer->instances->count : gpus->len);
    int labelled = (int)offer->labelled_count;

    if (labelled >= 0 && offered > labelled && (offer->single_profile || !out->warning))
        out->warning = arena_printf(loader->arena,
                                    "it offers %d devices, more than its nvidia.com/gpu.count of "
                                    "%d. They stay as plain counted devices",
                                    offered, labelled);
    else if (offered && offered < labelled && !out->warning)
        out->warning = arena_printf(loader->arena,
                                    "it offers %d of the %d devices in its nvidia.com/gpu.count. "
                                    "The rest count as stranded",
                                    offered, labelled);
    while (gpus->len < (offer->single_profile ? labelled_gpus : offer->labelled_count))
        g_array_append_vals(gpus, &(struct mig_gpu_spec){.mode = MIG_MODE_FIXED}, 1);
    out->gpus = arena_copy(loader->arena, gpus->data, gpus->len * sizeof *out->gpus);
    out->gpu_count = gpus->len;
    return out;
}

static const struct inferred *infer_once(struct loader *loader, const struct offer *offer,
                                         const char *node)
{
    g_autoptr(GString) key = g_string_new(offer->product);

    g_string_append_printf(key, " %s %d %u", offer->single_profile ? offer->single_profile : "",
                           (int)offer->labelled_count, offer->whole);
    for (size_t i = 0; i < offer->kinds; i++)
        g_string_append_printf(key, " %s=%u", offer->instances[i].profile,
                               offer->instances[i].count);

    const struct inferred *inferred = g_hash_table_lookup(loader->kube->layouts, key->str);

    if (inferred)
        return inferred;
    inferred = infer(loader, offer);
    g_hash_table_insert(loader->kube->layouts, g_strdup(key->str), (gpointer)inferred);
    if (inferred->warning)
        input_warn(loader->warnings, offer->at, "node %s, and any like it: %s", SHOWN(node),
                   inferred->warning);
    return inferred;
}

bool node_gpus_infer(struct loader *loader, const struct value *allocatable,
                     struct mig_node_spec *node, GError **error)
{
    struct offer offer = {.at = allocatable->at, .labelled_count = -1};

    read_product(loader, node, &offer);
    if (!number_label(node, MIG_GPU_RESOURCE, "count", allocatable->at, &offer.labelled_count,
                      error))
        return false;
    FOR_EACH_CHILD(entry, allocatable)
        if (is_gpu_resource(entry->name) && !add_resource(loader, node, entry, &offer, error))
            return false;
    if (g_strcmp0(offer.single_profile, "INVALID") == 0)
        input_warn(
            loader->warnings, offer.at,
            "node %s has a MIG layout that the single strategy cannot offer; its GPUs are left out",
            SHOWN(node->name));
    if (offer.labelled_count <= 0 && !offer.whole && !offer.kinds)
        return true;

    const struct inferred *inferred = infer_once(loader, &offer, node->name);

    if (inferred->gpu_count > MIG_MAX_GPUS_PER_NODE)
        return INPUT_FAIL(error, offer.at, "node %s has %u GPUs; the limit is %d",
                          SHOWN(node->name), inferred->gpu_count, MIG_MAX_GPUS_PER_NODE);
    offer.plugin.shared =
        arena_copy(loader->arena, offer.shared, offer.plugin.shared_count * sizeof *offer.shared);
    node->model = inferred->model;
    node->gpus = inferred->gpus;
    node->gpu_count = inferred->gpu_count;
    node->plugin = arena_copy(loader->arena, &offer.plugin, sizeof offer.plugin);
    node->claims_only = !offer.whole && !offer.kinds;
    return true;
}
