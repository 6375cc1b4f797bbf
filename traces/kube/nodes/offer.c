#include "traces/kube/nodes/offer.h"

#include <string.h>

#include "traces/gpus/plugin_config.h"
#include "traces/kube/nodes/cloud_gpus.h"
#include "traces/model/node.h"

#define MOST_IN_A_LABEL 1000000

bool is_gpu_resource(const char *name)
{
    return strcmp(name, MIG_GPU_RESOURCE) == 0 ||
           strcmp(name, MIG_GPU_RESOURCE MIG_SHARED_SUFFIX) == 0 ||
           (g_str_has_prefix(name, MIG_PROFILE_RESOURCE_PREFIX) &&
            g_ascii_isdigit(name[strlen(MIG_PROFILE_RESOURCE_PREFIX)]));
}

static bool label_is(const struct mig_node_spec *node, const char *key, const char *value)
{
    return g_strcmp0(mig_node_label(node, key), value) == 0;
}

static bool read_number(const struct mig_node_spec *node, const char *key, struct location at,
                        int64_t *out, GError **error)
{
    const char *text = mig_node_label(node, key);

    return !text || field_integer((struct field){FORMATTED("the label %s", key), text, at}, 0,
                                  MOST_IN_A_LABEL, out, error);
}

static bool add_resource(const struct mig_node_spec *node, const struct value *entry,
                         const struct value *capacity, struct offer *offer, GError **error)
{
    bool renamed = g_str_has_suffix(entry->name, MIG_SHARED_SUFFIX);
    g_autofree char *name =
        g_strndup(entry->name, strlen(entry->name) - (renamed ? strlen(MIG_SHARED_SUFFIX) : 0));
    bool is_instance = strcmp(name, MIG_GPU_RESOURCE) != 0;
    int64_t units = 0;

    if (!field_quantity(value_field(entry), &units, error))
        return false;
    if (!units)
        return true;
    if (units > (int64_t)MIG_MAX_GPUS_PER_NODE * MIG_MAX_REPLICAS ||
        (is_instance && offer->kinds == MIG_MAX_PROFILES))
        return FIELD_FAIL(value_field(entry), error,
                          "at most 1,024 devices, of at most 30 profiles");

    struct offered_resource *resource =
        is_instance ? &offer->instances[offer->kinds++] : &offer->gpu;

    resource->name = g_intern_string(name);
    resource->units = units;
    resource->renamed = renamed;
    capacity = value_get(capacity, entry->name);
    if (capacity && !field_quantity(value_field(capacity), &resource->capacity, error))
        return false;
    resource->trusts_replicas = !capacity;
    resource->capacity = MAX(resource->capacity, units);
    offer->uses_mps |= label_is(node, FORMATTED("%s.sharing-strategy", name), "mps");
    return read_number(node, FORMATTED("%s.replicas", name), entry->at, &resource->replicas,
                       error) &&
           (!is_instance ||
            read_number(node, FORMATTED("%s.count", name), entry->at, &resource->devices, error));
}

/* The scheduler keeps the two names apart, but one device plugin offers only one of them. */
static bool check_names(const struct value *allocatable, GError **error)
{
    FOR_EACH_CHILD(entry, allocatable) {
        const char *shared =
            is_gpu_resource(entry->name)
                ? value_text(allocatable, FORMATTED("%s" MIG_SHARED_SUFFIX, entry->name), "0")
                : "0";

        if (!g_str_equal(entry->text, "0") && !g_str_equal(shared, "0"))
            return INPUT_FAIL(
                error, entry->at,
                "the node offers both %s and %s.shared, as while its device plugin restarts; "
                "fetch it again, or set the stale one to 0",
                SHOWN(entry->name), SHOWN(entry->name));
    }
    return true;
}

/* The labels of GPU Feature Discovery and the MIG manager. */
static bool read_nvidia_labels(const struct mig_node_spec *node, struct location at,
                               struct offer *offer, GError **error)
{
    struct product_label label = product_label_read(mig_node_label(node, PRODUCT_LABEL));
    const char *config = mig_node_label(node, "nvidia.com/mig.config");
    const char *state = mig_node_label(node, "nvidia.com/mig.config.state");
    bool names_strategy = labelled_strategy(node, &offer->strategy);
    int64_t count = 0;

    if (!read_number(node, MIG_GPU_RESOURCE ".count", at, &count, error))
        return false;
    offer->product = label.product;
    offer->has_product_label = label.product != NULL;
    offer->is_shared = label.is_shared;
    offer->refuses_several = offer->uses_mps;
    offer->profile_is_invalid = g_strcmp0(label.profile, "INVALID") == 0;
    if (!label.profile)
        offer->gpus = count;
    if (label.profile && !offer->profile_is_invalid && !offer->kinds) {
        offer->profile = label.profile;
        offer->gpu.devices = count;
    }
    if (label.profile)
        offer->strategy = MIG_STRATEGY_SINGLE;
    if (label.profile || offer->kinds || (names_strategy && offer->strategy == MIG_STRATEGY_MIXED))
        return true;
    /* A label of 0 replicas says that no GPU is whole. */
    offer->likely_has_mig = label_is(node, MIG_GPU_RESOURCE ".replicas", "0");
    offer->may_hide_mig =
        offer->likely_has_mig || (!label.product && !offer->gpu.replicas && !config);
    if (config && g_str_has_prefix(config, "all-") && (!state || g_str_equal(state, "success"))) {
        offer->profile = g_intern_string(config + strlen("all-"));
        offer->profile_is_likely = offer->profile_fills_gpus = true;
    }
    return true;
}

static bool read_gke_labels(const struct mig_node_spec *node, struct location at,
                            struct offer *offer, GError **error)
{
    const char *partition = mig_node_label(node, GKE_LABEL("gpu-partition-size"));
    int64_t clients = 0;

    if (!read_number(node, GKE_LABEL("max-shared-clients-per-gpu"), at, &clients, error))
        return false;
    if (!partition && !clients && !mig_node_label(node, GKE_LABEL("accelerator")))
        return true;
    offer->may_hide_mig = false;
    if (!labelled_strategy(node, &offer->strategy))
        offer->strategy = MIG_STRATEGY_SINGLE;
    if (partition && *partition && !offer->kinds && (!offer->profile || offer->profile_is_likely)) {
        offer->profile = g_intern_string(partition);
        offer->profile_is_likely = false;
        offer->profile_fills_gpus = true;
    }
    if (clients) {
        offer->gpu.replicas = clients;
        offer->gpu.trusts_replicas = true;
        offer->refuses_several_of_several =
            label_is(node, GKE_LABEL("gpu-sharing-strategy"), "mps");
        offer->refuses_several = !offer->refuses_several_of_several;
    }
    return true;
}

bool node_offer_read(const struct mig_node_spec *node, const struct value *allocatable,
                     const struct value *capacity, struct offer *offer, GError **error)
{
    struct cloud_gpus cloud = cloud_gpus_of(node);

    memset(offer, 0, sizeof *offer);
    FOR_EACH_CHILD(entry, allocatable)
        if (is_gpu_resource(entry->name) && !add_resource(node, entry, capacity, offer, error))
            return false;
    if (!check_names(allocatable, error) ||
        !read_nvidia_labels(node, allocatable->at, offer, error) ||
        !read_gke_labels(node, allocatable->at, offer, error))
        return false;
    if (!offer->product)
        offer->product = g_intern_string(cloud.product);
    if (!offer->gpus)
        offer->gpus = cloud.count;
    /* Without a device plugin, "none" must not hide the instances of a DRA driver. */
    if (offer->kinds || (!offer->gpu.units && offer->strategy == MIG_STRATEGY_NONE))
        offer->strategy = MIG_STRATEGY_MIXED;
    offer->likely_has_mig |= cloud.is_azure;
    return true;
}

char *node_offer_key(const struct offer *offer)
{
    return g_base64_encode((const guchar *)offer, offsetof(struct offer, instances) +
                                                      offer->kinds * sizeof *offer->instances);
}
