#include "traces/requests/resource_name.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/model/sharing_schemes.h"

#define VENDOR_PREFIX "nvidia.com/"

static const char *after(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

static const struct mig_profile *find_profile(const struct loader *loader, const char *name)
{
    for (guint i = 0; i < loader->models->len; i++) {
        const struct mig_model *model = loader->models->pdata[i];
        int profile = mig_model_find_profile(model, name);

        if (profile >= 0)
            return &model->profiles[profile];
    }
    return NULL;
}

static void offer_profiles(struct nearest *nearest, const struct mig_model *model)
{
    for (size_t i = 0; model && i < model->profile_count; i++)
        nearest_offer(nearest, model->profiles[i].name);
}

static bool refuse(const struct loader *loader, const char *text, const char *bare,
                   struct location at, GError **error)
{
    struct nearest nearest = {.typed = bare};
    const struct mig_model *offered = NULL;

    for (const char *const *name = KEYS("gpu", "cpu", "memory"); *name; name++)
        nearest_offer(&nearest, *name);
    /* The cluster's own profiles are the likelier meaning. */
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_model *model = inventory_node(loader, i)->model;

        if (model != offered)
            offer_profiles(&nearest, offered = model);
    }
    if (!nearest.name)
        for (guint i = 0; i < loader->models->len; i++)
            offer_profiles(&nearest, loader->models->pdata[i]);
    return INPUT_FAIL(error, at, "unknown %s \"%s\".%s \"migsim gpus\" lists each model's profiles",
                      g_ascii_isdigit(*bare) ? "MIG profile" : "resource", SHOWN(text),
                      nearest_hint(&nearest).text);
}

static bool is_counted_by_a_node(const struct loader *loader, const char *text)
{
    for (guint i = 0; i < loader->nodes->len; i++)
        if (node_find_counter(inventory_node(loader, i), text))
            return true;
    return false;
}

static bool read_other_vendor(const char *text, struct location at, struct resource_name *out,
                              GError **error)
{
    const char *slash = strchr(text, '/');
    g_autofree char *vendor = g_strndup(text, slash ? (size_t)(slash - text) + 1 : 0);

    if (slash && edit_distance(vendor, VENDOR_PREFIX) <= 2)
        return INPUT_FAIL(error, at,
                          "unknown resource \"%s\". Did you mean \"" VENDOR_PREFIX "%s\"?",
                          SHOWN(text), SHOWN(slash + 1));
    *out = (struct resource_name){RESOURCE_COUNTER, g_intern_string(text)};
    return true;
}

static bool is_note(const char *text)
{
    return g_strv_contains(KEYS("instaslice.redhat.com/accelerator-memory-quota", "mig.das.com/mem",
                                "gpu.das.com/mem", "nvidia.com/priority"),
                           text);
}

const char *resource_on_demand_profile(const char *text)
{
    const char *profile = after(after(text, "mig.das.com/"), "instaslice.redhat.com/mig-");

    return profile != text && g_ascii_isdigit(*profile) ? profile : NULL;
}

/* The names of the schedulers that share GPUs or cut them on demand. */
static bool read_sharing_name(const struct loader *loader, const char *text,
                              struct resource_name *out)
{
    const char *on_demand = resource_on_demand_profile(text);
    const struct mig_profile *profile = on_demand ? find_profile(loader, on_demand) : NULL;
    char name[MIG_RESOURCE_NAME_SIZE];

    if (profile) {
        mig_profile_resource(profile, name);
        *out = (struct resource_name){RESOURCE_DEVICE, g_intern_string(name)};
    } else if (is_note(text)) {
        *out = (struct resource_name){RESOURCE_NOTE, g_intern_string(text)};
    } else if (sharing_scheme_of(text, &(enum part_key){0})) {
        *out = (struct resource_name){RESOURCE_OF_PART, g_intern_string(text)};
    } else {
        return false;
    }
    return true;
}

bool resource_name_read(const struct loader *loader, const char *text, struct location at,
                        struct resource_name *out, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);

    if (strcmp(lower, "cpu") == 0 || strcmp(lower, "memory") == 0) {
        *out = (struct resource_name){*lower == 'c' ? RESOURCE_CPU : RESOURCE_MEMORY,
                                      g_intern_string(lower)};
        return true;
    }
    if (read_sharing_name(loader, lower, out))
        return true;
    if ((strchr(lower, '/') && !g_str_has_prefix(lower, VENDOR_PREFIX)) ||
        strcmp(lower, "ephemeral-storage") == 0 || g_str_has_prefix(lower, "hugepages-"))
        return read_other_vendor(text, at, out, error);

    bool shared = g_str_has_suffix(lower, MIG_SHARED_SUFFIX);
    char name[MIG_RESOURCE_NAME_SIZE] = MIG_GPU_RESOURCE;

    if (shared)
        lower[strlen(lower) - strlen(MIG_SHARED_SUFFIX)] = '\0';

    const char *bare = after(lower, VENDOR_PREFIX);

    if (strcmp(bare, "gpu") != 0) {
        const struct mig_profile *profile = find_profile(loader, after(bare, "mig-"));

        if (!profile && is_counted_by_a_node(loader, text)) {
            *out = (struct resource_name){RESOURCE_COUNTER, g_intern_string(text)};
            return true;
        }
        if (!profile)
            return refuse(loader, text, after(bare, "mig-"), at, error);
        mig_profile_resource(profile, name);
    }
    if (shared)
        g_strlcat(name, MIG_SHARED_SUFFIX, sizeof name);
    *out = (struct resource_name){RESOURCE_DEVICE, g_intern_string(name)};
    return true;
}

struct resource_name resource_name_as_given(const struct loader *loader, const char *text)
{
    struct resource_name name = {RESOURCE_COUNTER, g_intern_string(text)};
    struct resource_name known = {0};

    if (strcmp(text, "cpu") == 0 || strcmp(text, "memory") == 0)
        name.kind = *text == 'c' ? RESOURCE_CPU : RESOURCE_MEMORY;
    else if (strcmp(text, MIG_GPU_RESOURCE) == 0)
        name.kind = RESOURCE_DEVICE;
    else if (g_str_has_prefix(text, VENDOR_PREFIX) &&
             resource_name_read(loader, text, (struct location){0}, &known, NULL) &&
             known.name == name.name)
        name.kind = known.kind;
    else if (strchr(text, '/') && read_sharing_name(loader, text, &known))
        name = known;
    return name;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

/* Network cards are often named after the GPUs that they serve. */
static bool mentions_only_gpus(const char *name)
{
    return !text_contains_any(name, KEYS("rdma", "net", "nic", "roce", "sriov", "deviceclass")) &&
           strstr(strchr(name, '/'), "gpu") != NULL;
}

bool resource_check_counted_gpu(struct loader *loader, const char *text, struct location at,
                                GError **error)
{
    if (!strchr(text, '/'))
        return true;

    g_autofree char *lower = g_ascii_strdown(text, -1);

    if (starts_with_any(lower,
                        KEYS("amd.com/", "gpu.intel.com/", "habana.ai/", "google.com/tpu",
                             "aws.amazon.com/neuron", "huawei.com/ascend", "cambricon.com/",
                             "hygon.com/", "iluvatar.ai/", "mthreads.com/", "metax-tech.com/"))) {
        input_warn(loader->warnings, (struct location){0},
                   "%s is counted for each node as a whole; the GPU figures are of NVIDIA's GPUs "
                   "alone",
                   SHOWN(text));
        return true;
    }
    if (!mentions_only_gpus(lower) && !g_str_has_prefix(lower, "tencent.com/vcuda-") &&
        !(g_str_has_prefix(lower, VENDOR_PREFIX) &&
          models_lookup(loader, after(lower, VENDOR_PREFIX))))
        return true;
    return loader_refuse_unless_ignored(
        loader, at, text,
        FORMATTED("%s hands out GPUs by rules that are not modelled", SHOWN(text)),
        "it is counted for each node as a whole, and the GPU figures leave it out", error);
}
