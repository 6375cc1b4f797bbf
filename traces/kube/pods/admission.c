#include "traces/kube/pods/admission.h"

#include <string.h>

#include "traces/kube/objects/store.h"
#include "traces/loader/inventory.h"

/* A container's own limit is its request before any range is consulted. A range's `max` stands in
 * for its `default`, and that, or else its `min`, for its `defaultRequest`. */
static const struct value *with_defaults(struct arena *arena, const struct value *container,
                                         const struct value *range)
{
    const struct value *own = value_path(container, "resources limits");
    const struct value *limits =
        value_overlay(arena, value_get(range, "max"), value_get(range, "default"));
    const struct value *layers[] = {limits, value_get(range, "defaultRequest"), own,
                                    value_path(container, "resources requests")};
    const struct value *requests = value_get(range, "min");

    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        requests = value_overlay(arena, requests, layers[i]);
    container = value_with(arena, container, "resources requests", requests);
    return value_with(arena, container, "resources limits", value_overlay(arena, limits, own));
}

static bool check_bound(struct arena *arena, const struct value *container,
                        const struct value *range, bool is_max, const char **rejection,
                        GError **error)
{
    const struct value *amounts =
        value_path(container, is_max ? "resources limits" : "resources requests");

    FOR_EACH_CHILD(bound, value_get(range, is_max ? "max" : "min")) {
        const struct value *amount = value_get(amounts, bound->name);
        bool (*read)(struct field, int64_t *, GError **) =
            strcmp(bound->name, "cpu") == 0 ? field_cpu_milli : field_quantity;
        int64_t allowed = 0;
        int64_t asked = 0;

        if (!read(value_field(bound), &allowed, error))
            return false;
        if (amount && read(value_field(amount), &asked, NULL) &&
            (is_max ? asked > allowed : asked < allowed))
            *rejection =
                arena_printf(arena, "Forbidden: %s %s usage per Container is %s, but %s is %s",
                             is_max ? "maximum" : "minimum", bound->name, bound->text,
                             is_max ? "limit" : "request", amount->text);
    }
    return true;
}

static bool apply_range(struct arena *arena, const struct value *range, const struct value **pod,
                        const char **rejection, GError **error)
{
    for (const char *const *path = KEYS("spec initContainers", "spec containers"); *path; path++) {
        const struct value *containers = value_path(*pod, *path);

        if (!containers || containers->kind != VALUE_LIST)
            continue;

        struct value *changed = value_create(arena, VALUE_LIST, containers->name, containers->at);

        FOR_EACH_CHILD(container, containers) {
            value_share(arena, changed, with_defaults(arena, container, range));
            if (!check_bound(arena, changed->last, range, true, rejection, error) ||
                !check_bound(arena, changed->last, range, false, rejection, error))
                return false;
        }
        *pod = value_with(arena, *pod, *path, changed);
    }
    return true;
}

static bool apply_runtime_class(struct loader *loader, struct arena *arena,
                                const struct value **pod, GError **error)
{
    const struct value *name = value_path(*pod, "spec runtimeClassName");
    const struct value *class = name ? kube_find(loader, "RuntimeClass", "", name->text) : NULL;

    /* The classes that only choose an ordinary runtime add nothing. */
    if (!class)
        return !name || g_str_has_prefix(name->text, "nvidia") ||
               g_strv_contains(KEYS("", "runc", "crun"), name->text) ||
               loader_refuse_unless_ignored(
                   loader, name->at, "RuntimeClass",
                   FORMATTED("the RuntimeClass \"%s\" is in no file, so its overhead and its "
                             "nodes are not known; add the output of \"kubectl get "
                             "runtimeclasses -o yaml\" to the workload",
                             SHOWN(name->text)),
                   "a missing class adds nothing to its pods", error);
    *pod = value_with(arena, *pod, "spec overhead", value_path(class, "overhead podFixed"));
    *pod = value_with(arena, *pod, "spec nodeSelector",
                      value_overlay(arena, value_path(class, "scheduling nodeSelector"),
                                    value_path(*pod, "spec nodeSelector")));
    *pod = value_with(arena, *pod, "spec tolerations",
                      value_joined(arena, value_path(*pod, "spec tolerations"),
                                   value_path(class, "scheduling tolerations")));
    return true;
}

bool admission_apply(struct loader *loader, const char *space, struct arena *scratch,
                     const struct value **pod, const char **rejection, GError **error)
{
    FOR_EACH_CHILD(spec, kube_find(loader, "LimitRange", space, ALL_OF_A_KIND))
        FOR_EACH_CHILD(range, value_get(spec, "limits"))
            if (value_text_is(range, "type", "Container") &&
                !apply_range(scratch, range, pod, rejection, error))
                return false;
    return apply_runtime_class(loader, scratch, pod, error);
}

static bool is_extended(const char *resource)
{
    return strchr(resource, '/') && !strstr(resource, "kubernetes.io/");
}

static bool has_added_toleration(const struct value *spec, const char *resource)
{
    FOR_EACH_CHILD(toleration, value_get(spec, "tolerations"))
        if (value_text_is(toleration, "key", resource) &&
            value_text_is(toleration, "operator", "Exists") &&
            value_text_is(toleration, "effect", "NoSchedule"))
            return true;
    return false;
}

/* Whether recorded pods tolerate the taints that are named for their extended resources. */
struct toleration_evidence {
    bool seen;
    bool lacking;
};

DEFINE_LOADER_STATE(toleration_evidence, 0)

void admission_observe(struct loader *loader, const struct value *pod)
{
    struct toleration_evidence *evidence = toleration_evidence_of(loader);
    const struct value *spec = value_get(pod, "spec");

    FOR_EACH_CHILD(container, evidence->lacking ? NULL : value_get(spec, "containers"))
        FOR_EACH_CHILD(limit, value_path(container, "resources limits"))
            if (is_extended(limit->name))
                *(has_added_toleration(spec, limit->name) ? &evidence->seen : &evidence->lacking) =
                    true;
}

static bool is_gke_or_aks(const struct loader *loader)
{
    for (guint i = 0; i < loader->nodes->len; i++)
        if (node_has_label_prefix(inventory_node(loader, i), "cloud.google.com/gke-") ||
            node_has_label_prefix(inventory_node(loader, i), "kubernetes.azure.com/"))
            return true;
    return false;
}

static uint32_t with_tolerations(struct loader *loader, uint32_t number, struct arena *scratch)
{
    const struct mig_request_spec *old = shapes_request(loader->shapes, number);
    struct mig_request_spec request = *old;

    for (size_t i = 0; i < old->want_count + old->counter_count; i++) {
        const char *resource = i < old->want_count ? old->wants[i].resource
                                                   : old->counters[i - old->want_count].resource;
        struct mig_toleration added = {resource, "", true, MIG_EFFECT_NO_SCHEDULE};

        if (is_extended(resource))
            request_add_toleration(scratch, &request, added);
    }
    return shapes_add_request(loader->shapes, &request);
}

bool admission_add_tolerations(struct loader *loader, GError **error)
{
    const struct toleration_evidence *evidence = toleration_evidence_of(loader);
    g_autoptr(Arena) scratch = arena_create();
    /* People write that toleration by hand too, so one pod without it shows the plugin is off. */
    bool enabled = (evidence->seen && !evidence->lacking) || is_gke_or_aks(loader);

    if (!value_get_boolean(loader->scenario, "extended_resource_toleration", &enabled, error))
        return false;
    /* Without a cluster the pods are only being converted. */
    for (uint32_t i = 0; enabled && loader->nodes->len && i < shapes_count(loader->shapes); i++) {
        struct shape shape = *shapes_get(loader->shapes, i);

        shape.request = with_tolerations(loader, shape.request, scratch);
        shapes_amend(loader->shapes, i, &shape);
    }
    return true;
}
