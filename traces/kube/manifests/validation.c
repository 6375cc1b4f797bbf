#include "traces/kube/manifests/validation.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/kube/objects/store.h"

#define LONGEST_NAME 253

static const char *const controller_keys[] = {"activeDeadlineSeconds",
                                              "backoffLimit",
                                              "backoffLimitPerIndex",
                                              "completionMode",
                                              "completions",
                                              "managedBy",
                                              "manualSelector",
                                              "maxFailedIndexes",
                                              "minReadySeconds",
                                              "ordinals",
                                              "parallelism",
                                              "paused",
                                              "persistentVolumeClaimRetentionPolicy",
                                              "podFailurePolicy",
                                              "podManagementPolicy",
                                              "podReplacementPolicy",
                                              "progressDeadlineSeconds",
                                              "replicas",
                                              "revisionHistoryLimit",
                                              "selector",
                                              "serviceName",
                                              "strategy",
                                              "successPolicy",
                                              "suspend",
                                              "template",
                                              "ttlSecondsAfterFinished",
                                              "updateStrategy",
                                              "volumeClaimTemplates",
                                              NULL};

static const char *const pod_keys[] = {"activeDeadlineSeconds",
                                       "affinity",
                                       "automountServiceAccountToken",
                                       "containers",
                                       "dnsConfig",
                                       "dnsPolicy",
                                       "enableServiceLinks",
                                       "ephemeralContainers",
                                       "hostAliases",
                                       "hostIPC",
                                       "hostNetwork",
                                       "hostPID",
                                       "hostUsers",
                                       "hostname",
                                       "hostnameOverride",
                                       "imagePullSecrets",
                                       "initContainers",
                                       "nodeName",
                                       "nodeSelector",
                                       "os",
                                       "overhead",
                                       "preemptionPolicy",
                                       "priority",
                                       "priorityClassName",
                                       "readinessGates",
                                       "resourceClaims",
                                       "resources",
                                       "restartPolicy",
                                       "runtimeClassName",
                                       "schedulerName",
                                       "schedulingGates",
                                       "schedulingGroup",
                                       "securityContext",
                                       "serviceAccount",
                                       "serviceAccountName",
                                       "setHostnameAsFQDN",
                                       "shareProcessNamespace",
                                       "subdomain",
                                       "terminationGracePeriodSeconds",
                                       "tolerations",
                                       "topologySpreadConstraints",
                                       "volumes",
                                       NULL};

static const char *const container_keys[] = {"args",
                                             "command",
                                             "env",
                                             "envFrom",
                                             "image",
                                             "imagePullPolicy",
                                             "lifecycle",
                                             "livenessProbe",
                                             "name",
                                             "ports",
                                             "readinessProbe",
                                             "resizePolicy",
                                             "resources",
                                             "restartPolicy",
                                             "restartPolicyRules",
                                             "securityContext",
                                             "startupProbe",
                                             "stdin",
                                             "stdinOnce",
                                             "terminationMessagePath",
                                             "terminationMessagePolicy",
                                             "tty",
                                             "volumeDevices",
                                             "volumeMounts",
                                             "workingDir",
                                             NULL};

static bool check_keys(struct loader *loader, const struct value *map, const char *const *keys,
                       const char *where, GError **error)
{
    FOR_EACH_CHILD(child, map && map->kind == VALUE_MAP ? map : NULL) {
        struct nearest nearest = {.typed = child->name};

        if (g_strv_contains(keys, child->name))
            continue;
        if (g_strv_contains(pod_keys, child->name) ||
            g_strv_contains(KEYS("limits", "requests", "claims", "replicas"), child->name))
            return INPUT_FAIL(error, child->at,
                              "\"%s\" does not belong directly in %s; check its indentation",
                              child->name, where);
        for (const char *const *key = keys; *key; key++)
            nearest_offer(&nearest, *key);
        if (nearest.name && nearest.edits <= 2)
            return INPUT_FAIL(error, child->at, "unknown key \"%s\" in %s.%s", SHOWN(child->name),
                              where, nearest_hint(&nearest).text);
        kube_warn_unmodelled(loader, child->at, child->name,
                             "migsim does not know the field, and ignores it");
    }
    return true;
}

bool is_pod_field(const char *key)
{
    return g_strv_contains(pod_keys, key);
}

bool manifest_check_keys(struct loader *loader, const struct value *controller,
                         const struct value *pod, GError **error)
{
    const struct value *spec = value_get(pod, "spec");

    for (const char *const *list = KEYS("initContainers", "containers"); *list; list++)
        FOR_EACH_CHILD(container, value_get(spec, *list))
            if (!check_keys(loader, container, container_keys, "a container", error))
                return false;
    return check_keys(loader, spec, pod_keys, "a pod's spec", error) &&
           check_keys(loader, value_get(controller, "spec"), controller_keys, "a controller's spec",
                      error);
}

static bool is_valid_name(const char *name)
{
    size_t length = strlen(name);

    return length && length <= LONGEST_NAME &&
           strspn(name, G_CSET_a_2_z G_CSET_DIGITS "-.") == length && g_ascii_isalnum(name[0]) &&
           g_ascii_isalnum(name[length - 1]);
}

static bool has_wrong_values(const struct mig_term *terms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < terms[i].expression_count; j++) {
            const struct mig_expression *expression = &terms[i].expressions[j];

            if (expression->test <= MIG_NOT_IN
                    ? !expression->value_count
                    : expression->value_count != (expression->test >= MIG_GREATER_THAN))
                return true;
        }
    }
    return false;
}

static const char *constraints_objection(const struct value *spec,
                                         const struct mig_request_spec *request)
{
    if (value_path(spec, "affinity nodeAffinity requiredDuringSchedulingIgnoredDuringExecution") &&
        !request->affinity_count)
        return "Invalid: nodeSelectorTerms: Required value: must have at least one node selector "
               "term";
    if (has_wrong_values(request->affinity, request->affinity_count) ||
        has_wrong_values(request->preferences, request->preference_count))
        return "Invalid: nodeAffinity: In and NotIn need values, Gt and Lt need one, and Exists "
               "and DoesNotExist take none";
    for (size_t i = 0; i < request->toleration_count; i++)
        if (request->tolerations[i].any_value ? *request->tolerations[i].value
                                              : !*request->tolerations[i].key)
            return "Invalid: tolerations: Exists takes no value, and an empty key needs Exists";
    return NULL;
}

const char *manifest_objection(const struct value *object, const struct value *controller,
                               const struct value *pod, const struct mig_request_spec *request)
{
    const struct value *spec = value_get(pod, "spec");

    if (value_path(object, "metadata name") && !is_valid_name(kube_name(object)))
        return "Invalid: metadata.name: must be lower-case letters, digits, '-' and '.', and start "
               "and end with a letter or digit";
    FOR_EACH_CHILD(label, value_path(controller, "spec selector matchLabels"))
        if (!value_text_is(value_path(pod, "metadata labels"), label->name, label->text))
            return "Invalid: spec.template.metadata.labels: the selector does not match the "
                   "template's labels";
    FOR_EACH_CHILD(part, value_get(spec, "resources"))
        FOR_EACH_CHILD(amount, part)
            if (strchr(amount->name, '/'))
                return "Invalid: spec.resources: a pod's own resources may be only cpu, memory and "
                       "huge pages; ask for devices in a container";
    return constraints_objection(spec, request);
}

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

bool object_has_containers(const struct value *value)
{
    return search(value, NULL, is_container_list);
}
