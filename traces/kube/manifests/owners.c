#include "traces/kube/manifests/owners.h"

#include <string.h>

#include "traces/kube/manifests/kinds.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/pods/pod_spec.h"

#define MAX_OWNERS 16

struct owners {
    GPtrArray *manifests; /* In the order read. */
    GHashTable *by_key;
    GHashTable *recorded; /* From the key of a recorded pod's owner or namespace to its file. */
    GHashTable *lineages; /* From the key of such a pod's controller to all its owner_keys(). */
};

DEFINE_LOADER_STATE(owners, arena_pointers(arena), arena_table(arena, g_free),
                    arena_table(arena, g_free),
                    arena_own_table(arena,
                                    g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                          (GDestroyNotify)g_ptr_array_unref)))

/* What identifies an object. `rule` is its entry in the table of kinds, or NULL. Free it with
 * g_free(). */
static char *owners_key(const struct value *rule, const char *kind, const char *space,
                        const char *name)
{
    return g_strconcat(kind, ".", value_first_text(value_get(rule, "group")), " ", space, "/", name,
                       NULL);
}

bool owners_keep(struct loader *loader, const struct workload_file *file, const struct value *rule,
                 const char *kind, const struct value *object, bool deleted)
{

    const char *space = kube_namespace_in(loader, object);
    g_autofree char *key = owners_key(rule, kind, space, kube_name(object));
    struct manifest *manifest = g_hash_table_lookup(owners_of(loader)->by_key, key);
    const char *uid = value_text(value_get(object, "metadata"), "uid", NULL);

    /* Two dumps, or two events of a watch, may show one object. */
    bool is_known =
        manifest &&
        (deleted ||
         (uid && strcmp(uid, value_text(value_get(manifest->object, "metadata"), "uid", "")) == 0));

    if (!is_known) {
        manifest = ARENA_MAKE(
            loader->arena, struct manifest, .file = file, .rule = rule,
            .kind = arena_text(loader->arena, kind), .space = arena_text(loader->arena, space),
            .key = arena_text(loader->arena, key), .repeats_name = manifest != NULL);
        g_ptr_array_add(owners_of(loader)->manifests, manifest);
        g_hash_table_insert(owners_of(loader)->by_key, g_steal_pointer(&key), manifest);
    }
    manifest->object = deleted ? NULL : value_copy(loader->arena, object);
    if (strcmp(kind, "Deployment") == 0)
        kube_keep(loader, TEMPLATE_OF "Deployment", space, kube_name(object),
                  value_path(manifest->object, "spec template"));
    if (rule)
        kube_keep(loader, FORMATTED(WHOLE_OBJECT "%s", kind), space, kube_name(object),
                  manifest->object);
    return !is_known;
}

const GPtrArray *owners_manifests(const struct loader *loader)
{
    return owners_of(loader)->manifests;
}

struct manifest *owners_find(const struct loader *loader, const char *key)
{
    struct manifest *manifest = g_hash_table_lookup(owners_of(loader)->by_key, key);

    return manifest && manifest->object ? manifest : NULL;
}

static void add_key(const struct loader *loader, GPtrArray *keys, const char *group,
                    const char *kind, const char *space, const char *name)
{
    g_ptr_array_add(keys, owners_key(kinds_find(loader, group, kind), kind, space, name));
}

GPtrArray *owner_keys(const struct loader *loader, const struct value *object, const char *space)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    const struct value *controller = pod_controller(object);
    const struct value *labels = value_path(object, "metadata labels");
    const char *kind = value_text(controller, "kind", "");
    const char *name = value_text(controller, "name", "");
    const char *dash = strrchr(name, '-');
    const GPtrArray *labelled = kinds_with_label(loader);

    if (!controller)
        return keys;
    add_key(loader, keys, kube_group(value_text(controller, "apiVersion", NULL)).text, kind, space,
            name);
    if (dash && strcmp(kind, "ReplicaSet") == 0) { /* It is called OWNER-HASH. */
        g_autofree char *stem = g_strndup(name, (size_t)(dash - name));

        add_key(loader, keys, "",
                value_get(labels, "rollouts-pod-template-hash") ? "Rollout" : "Deployment", space,
                stem);
    }
    for (guint i = 0; i < labelled->len; i++) {
        const struct value *rule = labelled->pdata[i];
        const struct value *label = value_get(labels, value_text(rule, "label", ""));

        if (label)
            g_ptr_array_add(keys, owners_key(rule, value_first_text(value_get(rule, "kind")), space,
                                             label->text));
    }
    return keys;
}

static struct phrase space_key(const struct workload_file *file, const char *space)
{
    return phrase_printf("%p %s", (const void *)file, space);
}

const GPtrArray *owners_note_pod(struct loader *loader, const struct workload_file *file,
                                 const struct value *pod)
{
    struct owners *owners = owners_of(loader);
    const char *space = kube_namespace_in(loader, pod);
    g_autoptr(GPtrArray) keys = owner_keys(loader, pod, space);

    g_hash_table_insert(owners->recorded, g_strdup(space_key(file, space).text), (gpointer)file);
    for (guint i = 0; i < keys->len; i++)
        g_hash_table_insert(owners->recorded, g_strdup(keys->pdata[i]), (gpointer)file);
    if (!keys->len)
        return NULL;

    GPtrArray *known = g_hash_table_lookup(owners->lineages, keys->pdata[0]);

    if (!known) {
        known = g_steal_pointer(&keys);
        g_hash_table_insert(owners->lineages, known->pdata[0], known);
    }
    return known;
}

static void find_owner(const struct loader *loader, struct manifest *manifest)
{
    g_autoptr(GPtrArray) keys = owner_keys(loader, manifest->object, manifest->space);

    for (guint i = 0; i < keys->len && !manifest->owner; i++) {
        struct manifest *owner = owners_find(loader, keys->pdata[i]);

        if (owner && strcmp(owner->key, manifest->key) != 0)
            manifest->owner = owner;
    }
}

/* A Rollout may scale down the Deployment whose template it uses. */
static void take_over_workload(const struct loader *loader, struct manifest *rollout)
{
    const struct value *reference = value_path(rollout->object, "spec workloadRef");

    if (strcmp(value_text(reference, "scaleDown", "never"), "never") == 0)
        return;

    g_autofree char *key = owners_key(kinds_find(loader, "", "Deployment"), "Deployment",
                                      rollout->space, value_text(reference, "name", ""));
    struct manifest *deployment = g_hash_table_lookup(owners_of(loader)->by_key, key);

    if (deployment && deployment->object)
        deployment->owner = rollout;
}

bool owners_link(struct loader *loader, GError **error)
{
    GPtrArray *manifests = owners_of(loader)->manifests;

    for (guint i = 0; i < manifests->len; i++)
        find_owner(loader, manifests->pdata[i]);
    for (guint i = 0; i < manifests->len; i++)
        take_over_workload(loader, manifests->pdata[i]);
    for (guint i = 0; i < manifests->len; i++) {
        struct manifest *manifest = manifests->pdata[i];
        const struct workload_file *file =
            g_hash_table_lookup(owners_of(loader)->recorded, manifest->key);
        int depth = 0;

        for (struct manifest *above = manifest; above; above = above->owner) {
            if (depth++ > MAX_OWNERS)
                return INPUT_FAIL(error, manifest->object->at,
                                  "this object has more than %d owners above it; do its "
                                  "ownerReferences form a circle?",
                                  MAX_OWNERS);
            above->owns_controllers |= above != manifest && manifest->rule;
            if (file)
                above->recorded_in = file;
        }
    }
    return true;
}

bool manifest_is_recorded(const struct loader *loader, const struct manifest *manifest)
{
    const struct value *metadata = value_get(manifest->object, "metadata");
    bool is_live = value_get(metadata, "creationTimestamp") || value_get(metadata, "uid") ||
                   value_get(metadata, "ownerReferences");

    /* If a dump has any pods of a namespace, it has all the pods of that namespace's objects, even
     * of those that have made none. */
    return manifest->recorded_in == manifest->file ||
           (is_live && strcmp(manifest->kind, "Pod") != 0 &&
            (manifest->recorded_in ||
             g_hash_table_contains(owners_of(loader)->recorded,
                                   space_key(manifest->file, manifest->space).text)));
}

static bool treats_owned_as(const struct manifest *manifest, const char *way)
{
    return g_ascii_strcasecmp(value_text(manifest->rule, "owned", "skipped"), way) == 0;
}

bool manifest_is_covered(const struct manifest *manifest)
{
    for (const struct manifest *above = manifest->owner; above; above = above->owner)
        if (above->rule && (!manifest->rule || treats_owned_as(above, "skipped")))
            return true;
    return manifest->owns_controllers &&
           (!manifest->rule || treats_owned_as(manifest, "preferred"));
}
