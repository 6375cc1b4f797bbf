#include "traces/kube/prometheus/names.h"

#include <string.h>

#include "traces/kube/pods/annotations.h"
#include "traces/kube/pods/pod_groups.h"
#include "traces/loader/inventory.h"
#include "traces/model/sharing_schemes.h"

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

/* Each table leads from a spelling to an interned name. */
struct prometheus_names {
    GHashTable *resources;
    GHashTable *devices; /* What follows a vendor's "/". */
    GHashTable *keys;
};

/* Usual in selectors, for a history that is converted without its nodes; then those of a pod's own
 * labels and annotations that bear on scheduling. */
static const char *const known_keys[] = {"kubernetes.io/os",
                                         "kubernetes.io/arch",
                                         "kubernetes.io/hostname",
                                         "node.kubernetes.io/instance-type",
                                         "topology.kubernetes.io/zone",
                                         "nvidia.com/gpu.present",
                                         PRODUCT_LABEL,
                                         "cloud.google.com/gke-accelerator",
                                         "cloud.google.com/gke-nodepool",
                                         "eks.amazonaws.com/nodegroup",
                                         "karpenter.sh/nodepool",
                                         "kubernetes.azure.com/agentpool",
                                         ANNOTATION_USE_TYPE,
                                         ANNOTATION_AVOID_TYPE,
                                         POD_GROUP_LABELS,
                                         POD_GROUP_ANNOTATIONS,
                                         MIN_MEMBER_ANNOTATION};

static void learn_resource(GHashTable *table, const char *name)
{
    g_hash_table_insert(table, g_strcanon(g_strdup(name), ALPHANUMERIC, '_'),
                        (gpointer)g_intern_string(name));
}

static void learn_device(struct prometheus_names *names, const char *name)
{
    learn_resource(names->devices, name);
    learn_resource(names->devices, FORMATTED("%s" MIG_SHARED_SUFFIX, name));
}

/* In a key, camelCase also turns into snake_case. */
static void learn_key(struct prometheus_names *names, const char *key)
{
    GString *spelt = g_string_new(NULL);

    for (const char *at = key; *at; at++) {
        g_string_append_c(spelt, g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : '_');
        if ((g_ascii_islower(*at) || g_ascii_isdigit(*at)) && g_ascii_isupper(at[1]))
            g_string_append_c(spelt, '_');
    }
    g_hash_table_insert(names->keys, g_string_free(spelt, false), (gpointer)g_intern_string(key));
}

struct prometheus_names *prometheus_names_create(const struct loader *loader, struct arena *arena)
{
    struct prometheus_names *names =
        ARENA_MAKE(arena, struct prometheus_names, arena_table(arena, g_free),
                   arena_table(arena, g_free), arena_table(arena, g_free));

    for (const char *const *name = KEYS("cpu", "memory", "ephemeral-storage"); *name; name++)
        learn_resource(names->resources, *name);
    for (size_t i = 0; i < G_N_ELEMENTS(known_keys); i++)
        learn_key(names, known_keys[i]);
    for (size_t i = 0; i < SCHEMES; i++)
        for (size_t j = 0; sharing_schemes[i].in_annotations && j < PART_KEYS; j++)
            if (sharing_schemes[i].keys[j])
                learn_key(names, sharing_schemes[i].keys[j]);
    learn_device(names, "gpu");
    for (guint i = 0; i < loader->models->len; i++) {
        const struct mig_model *model = loader->models->pdata[i];
        char resource[MIG_RESOURCE_NAME_SIZE];

        for (size_t profile = 0; profile < model->profile_count; profile++) {
            mig_profile_resource(&model->profiles[profile], resource);
            learn_device(names, strchr(resource, '/') + 1);
            learn_device(names, strchr(resource, '-') + 1);
        }
    }
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = inventory_node(loader, i);

        for (size_t j = 0; j < node->counter_count; j++)
            learn_resource(names->resources, node->counters[j].resource);
        for (size_t j = 0; j < node->label_count; j++)
            learn_key(names, node->labels[j].key);
    }
    if (loader->team_label)
        learn_key(names, loader->team_label);
    return names;
}

/* Every vendor writes a domain, a slash, and then a device or words with hyphens. */
static const char *gpu_resource(const struct prometheus_names *names, const char *spelt)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(.*?_(?:com|io|sh|ai|org|net)|[^_]*)_(.+)", spelt, G_REGEX_RAW, 0);

    if (g_strv_length(parts) < 3)
        return NULL;

    const char *device = g_hash_table_lookup(names->devices, parts[2]);

    return g_intern_string(FORMATTED("%s/%s", g_strdelimit(parts[1], "_", '.'),
                                     device ? device : g_strdelimit(parts[2], "_", '-')));
}

const char *prometheus_resource(struct prometheus_names *names, const char *spelt)
{
    const char *name = g_hash_table_lookup(names->resources, spelt);

    if (!name && (strstr(spelt, "gpu") || strstr(spelt, "mig_") || strstr(spelt, "nvidia"))) {
        name = gpu_resource(names, spelt);
        g_hash_table_insert(names->resources, g_strdup(spelt), (gpointer)name);
    }
    return name;
}

const char *prometheus_key(const struct prometheus_names *names, const char *spelt)
{
    return g_hash_table_lookup(names->keys, spelt);
}
