#include "traces/kube/objects/store.h"

#include <string.h>

#include "traces/kube/objects/budgets.h"

struct store {
    GHashTable *specs;      /* From kube_key() to a copy of the spec, with a claim's `results`. */
    GHashTable *priorities; /* From a PriorityClass's name to its struct priority_class. */
    GHashTable *extended;   /* From a resource to the name of the DeviceClass that serves it. */
    GHashTable *owners;     /* From an owner's key to its number. */
};

DEFINE_LOADER_STATE(store, arena_table(arena, g_free), arena_table(arena, g_free),
                    arena_table(arena, g_free), arena_table(arena, g_free))

struct phrase kube_kind(const struct value *object, const struct value *list)
{
    const char *own = value_text(object, "kind", NULL);
    struct phrase kind;

    g_strlcpy(kind.text, own ? own : value_text(list, "kind", ""), sizeof kind.text);
    if (!own && g_str_has_suffix(kind.text, "List"))
        kind.text[strlen(kind.text) - strlen("List")] = '\0';
    return kind;
}

const char *kube_name(const struct value *object)
{
    const struct value *metadata = value_get(object, "metadata");

    return value_text(metadata, "name", value_text(metadata, "generateName", ""));
}

const char *kube_namespace_in(const struct loader *loader, const struct value *object)
{
    const char *own = value_text(value_get(object, "metadata"), "namespace", "");

    return *own ? own : value_text(loader->entry, "namespace", DEFAULT_NAMESPACE);
}

char *kube_key(const char *kind, const char *space, const char *name)
{
    return g_strconcat(kind, " ", space, *space ? "/" : "", name, NULL);
}

const struct priority_class *kube_priority_class(const struct loader *loader, const char *name)
{
    static const struct priority_class cluster_critical = {2000000000, false};
    static const struct priority_class node_critical = {2000001000, false};
    const struct priority_class *kept = g_hash_table_lookup(store_of(loader)->priorities, name);

    if (kept)
        return kept;
    if (strcmp(name, "system-cluster-critical") == 0)
        return &cluster_critical;
    return strcmp(name, "system-node-critical") == 0 ? &node_critical : NULL;
}

void kube_keep_priority_class(struct loader *loader, const char *name, struct priority_class class)
{
    g_hash_table_insert(store_of(loader)->priorities, g_strdup(name),
                        arena_copy(loader->arena, &class, sizeof class));
}

static bool keep_priority_class(struct loader *loader, const struct value *object, GError **error)
{
    int64_t priority = 0;
    bool is_default = false;
    unsigned never = 0;

    if (!value_get_integer(object, "value", INT32_MIN, INT32_MAX, &priority, error) ||
        !value_get_choice(object, "preemptionPolicy", KEYS("PreemptLowerPriority", "Never"), &never,
                          error) ||
        !value_get_boolean(object, "globalDefault", &is_default, error))
        return false;

    struct priority_class class = {(int32_t)priority, never};

    kube_keep_priority_class(loader, kube_name(object), class);
    if (is_default)
        kube_keep_priority_class(loader, DEFAULT_PRIORITY_CLASS, class);
    return true;
}

static bool is_of_the_cluster(const char *kind)
{
    return g_strv_contains(KEYS("DeviceClass", "DeviceTaintRule", "RuntimeClass",
                                "PersistentVolume", "ClusterTrainingRuntime",
                                "ClusterServingRuntime"),
                           kind);
}

GHashTable *kube_specs(const struct loader *loader)
{
    return store_of(loader)->specs;
}

const struct value *kube_find_key(const struct loader *loader, const char *key)
{
    return g_hash_table_lookup(kube_specs(loader), key);
}

void kube_keep(struct loader *loader, const char *kind, const char *space, const char *name,
               const struct value *spec)
{
    g_hash_table_insert(kube_specs(loader), kube_key(kind, space, name), (gpointer)spec);
}

const char *kube_class_of_resource(const struct loader *loader, const char *resource)
{
    return g_hash_table_lookup(store_of(loader)->extended, resource);
}

const struct value *kube_find(const struct loader *loader, const char *kind, const char *space,
                              const char *name)
{
    g_autofree char *key = kube_key(kind, is_of_the_cluster(kind) ? "" : space, name);

    return kube_find_key(loader, key);
}

static void add_to_all(struct loader *loader, const char *kind, const char *space,
                       struct value *spec)
{
    struct value *all = (struct value *)kube_find(loader, kind, space, ALL_OF_A_KIND);

    if (!all) {
        all = value_create(loader->arena, VALUE_LIST, spec->name, spec->at);
        kube_keep(loader, kind, space, ALL_OF_A_KIND, all);
    }
    value_append(all, spec);
}

static bool keep_autoscaler(struct loader *loader, const struct value *object, GError **error)
{
    const struct value *spec = NULL;
    const struct value *target = NULL;

    if (!value_require(object, "spec", &spec, error) ||
        !value_require(spec, "scaleTargetRef", &target, error))
        return false;

    struct phrase name = phrase_printf("%s/%s", value_text(target, "kind", "Deployment"),
                                       value_text(target, "name", ""));
    const struct value *annotations = value_path(object, "metadata annotations");
    const struct value *fixed = value_get(annotations, "autoscaling.keda.sh/paused-replicas");

    if (!fixed && value_text_is(annotations, "autoscaling.keda.sh/paused", "true"))
        return true;
    for (const char *const *key = KEYS("minReplicaCount", "maxReplicaCount"); fixed && *key; key++)
        spec = value_with(loader->arena, spec, *key, fixed);
    kube_keep(loader, AUTOSCALER, kube_namespace_in(loader, object), name.text,
              value_copy(loader->arena, spec));
    return true;
}

/* Its labels stand for its spec. */
static bool keep_namespace(struct loader *loader, const struct value *object, GError **error)
{
    const struct value *labels = value_path(object, "metadata labels");

    kube_keep(loader, "Namespace", "", kube_name(object),
              labels ? value_copy(loader->arena, labels)
                     : value_create(loader->arena, VALUE_MAP, "labels", object->at));
    return value_expect(labels, VALUE_MAP, error);
}

static char *full_path(const struct loader *loader, const struct value *entry)
{
    g_autofree char *directory = g_canonicalize_filename(loader->directory, NULL);

    return g_canonicalize_filename(value_text(entry, "file", ""), directory);
}

bool kube_file_is_under(const struct loader *loader, const char *key)
{
    g_autofree char *own = full_path(loader, loader->entry);

    FOR_EACH_CHILD(entry, value_get(loader->scenario, key)) {
        g_autofree char *other = value_get(entry, "file") ? full_path(loader, entry) : NULL;

        if (g_strcmp0(own, other) == 0)
            return true;
    }
    return false;
}

bool kube_objects_keep(struct loader *loader, const char *kind, const struct value *object,
                       bool *kept, GError **error)
{
    bool is_listed =
        g_strv_contains(KEYS("LimitRange", "ServingRuntime", "ClusterServingRuntime"), kind);
    const struct value *spec = object; /* A RuntimeClass has none. */

    *kept = true;

    if (strcmp(kind, "PriorityClass") == 0)
        return keep_priority_class(loader, object, error);

    if (strcmp(kind, "Namespace") == 0)
        return keep_namespace(loader, object, error);
    if (strcmp(kind, "PodDisruptionBudget") == 0)
        return budgets_keep(loader, kube_namespace_in(loader, object), kube_name(object), object,
                            error);
    if (g_strv_contains(KEYS("HorizontalPodAutoscaler", "ScaledObject"), kind))
        return keep_autoscaler(loader, object, error);
    *kept = is_listed || is_of_the_cluster(kind) ||
            g_strv_contains(KEYS("ResourceClaim", "ResourceClaimTemplate", "ComputeDomain",
                                 "PodGroup", "TrainingRuntime", "PersistentVolumeClaim"),
                            kind);
    if (!*kept ||
        (strcmp(kind, "RuntimeClass") != 0 && !value_require(object, "spec", &spec, error)))
        return !*kept;

    struct value *copy = value_copy(loader->arena, spec);
    const struct value *results = value_path(object, "status allocation devices results");
    const char *space = is_of_the_cluster(kind) ? "" : kube_namespace_in(loader, object);

    if (results)
        value_append(copy, value_copy(loader->arena, results));
    if (is_listed)
        add_to_all(loader, kind, space, arena_copy(loader->arena, copy, sizeof *copy));
    if (strcmp(kube_name(object), ALL_OF_A_KIND) != 0)
        kube_keep(loader, kind, space, kube_name(object), copy);
    if (strcmp(kind, "DeviceClass") == 0 && value_get(spec, "extendedResourceName"))
        g_hash_table_insert(store_of(loader)->extended,
                            g_strdup(value_text(spec, "extendedResourceName", "")),
                            arena_text(loader->arena, kube_name(object)));
    return true;
}

uint32_t kube_owner_number(struct loader *loader, const char *kind, const char *space,
                           const char *name)
{
    GHashTable *owners = store_of(loader)->owners;
    g_autofree char *key = kube_key(kind, space, name);

    if (!g_hash_table_contains(owners, key))
        g_hash_table_insert(owners, g_strdup(key), GUINT_TO_POINTER(g_hash_table_size(owners) + 1));
    return GPOINTER_TO_UINT(g_hash_table_lookup(owners, key));
}

void kube_warn_unmodelled(struct loader *loader, struct location at, const char *what,
                          const char *consequence)
{
    if (loader_first_mention(loader, what))
        input_warn(loader->warnings, at, "%s is not modelled, here or elsewhere: %s", SHOWN(what),
                   consequence);
}
