#include "traces/kube/device_search.h"

#include <string.h>

/* These parts describe or select, and ask for nothing. */
static bool is_inert(const struct value *value)
{
    return g_strv_contains(KEYS("status", "managedFields", "labels", "matchLabels", "nodeSelector",
                                "selector", "affinity", "tolerations", "openAPIV3Schema",
                                "kubectl.kubernetes.io/last-applied-configuration"),
                           value->name);
}

static bool is_device_request(const struct value *parent, const struct value *value)
{
    if (g_strv_contains(KEYS("limits", "requests"), parent->name))
        return strchr(value->name, '/') && *value->text && strcmp(value->text, "0") != 0;
    if (strcmp(parent->name, "annotations") == 0)
        return g_strv_contains(KEYS("gpu-fraction", "gpu-memory"), value->name);
    return g_strv_contains(KEYS("resourceClaims", "resourceClaimName", "resourceClaimTemplateName",
                                "deviceClassName"),
                           value->name) &&
           (value->count || *value->text);
}

static bool is_device_mention(const struct value *parent, const struct value *value)
{
    g_autofree char *key = g_ascii_strdown(value->name, -1);
    g_autofree char *above = g_ascii_strdown(parent->name, -1);
    bool is_amount = g_strv_contains(KEYS("count", "quantity", "num", "number", "amount"), key);
    const char *subject = is_amount ? above : key;
    int64_t amount = 0;

    if (strstr(subject, "gpu") || strstr(subject, "accelerator") || strstr(subject, "/mig-"))
        if (field_millionths(value_field(value), &amount, NULL))
            return amount > 0;
    /* A resource's name as a value, or a piece of a manifest in a text. */
    return strstr(value->text, "nvidia.com/") &&
           g_regex_match_simple(
               "^nvidia\\.com/(gpu(\\.shared)?|mig-\\S+)$|"
               "nvidia\\.com/(gpu(\\.shared)?|mig-[\\w.+-]+)\\W?\\s*[:=]\\s*\\W?[1-9{]",
               value->text, G_REGEX_RAW, 0) &&
           strcmp(key, "key") != 0;
}

static const struct value *search(const struct value *parent, GHashTable *used,
                                  bool (*matches)(const struct value *, const struct value *))
{
    FOR_EACH_CHILD(child, used && g_hash_table_contains(used, parent->first) ? NULL : parent) {
        if (is_inert(child))
            continue;

        const struct value *found = matches(parent, child) ? child : search(child, used, matches);

        if (found)
            return found;
    }
    return NULL;
}

const struct value *find_device_request(const struct value *value, GHashTable *used)
{
    return search(value, used, is_device_request);
}

const struct value *find_device_mention(const struct value *object)
{
    const struct value *request = find_device_request(object, NULL);

    return request ? request : search(object, NULL, is_device_mention);
}

static bool is_container_list(G_GNUC_UNUSED const struct value *parent, const struct value *value)
{
    return g_strv_contains(KEYS("containers", "container", "requests"), value->name) &&
           value->count;
}

bool has_containers(const struct value *value)
{
    return search(value, NULL, is_container_list);
}
