#include "traces/kube/recorded/snapshot.h"

#include "traces/kube/objects/store.h"

/* Both tables are by kube_key(). */
struct noted_pods {
    GHashTable *entries; /* The entry of the file that has it. */
    GHashTable *notes;
    bool any_is_bound;
};

DEFINE_LOADER_STATE(noted_pods, arena_table(arena, g_free), arena_table(arena, g_free), false)

static void keep_note(struct loader *loader, const char *key, const struct value *status)
{
    struct pod_note *note = ARENA_NEW(loader->arena, struct pod_note, 1);

    note->nominated_node =
        arena_text(loader->arena, unless_empty(value_text(status, "nominatedNodeName", NULL)));
    FOR_EACH_CHILD(condition, value_get(status, "conditions"))
        if (value_text_is(condition, "type", "PodScheduled"))
            note->verdict =
                arena_text(loader->arena, unless_empty(value_text(condition, "message", NULL)));
    g_hash_table_insert(noted_pods_of(loader)->notes, g_strdup(key), note);
}

bool snapshot_note_pod(struct loader *loader, const struct value *pod)
{
    struct noted_pods *noted = noted_pods_of(loader);
    g_autofree char *key = kube_key("Pod", kube_namespace_in(loader, pod), kube_name(pod));
    const struct value *entry = g_hash_table_lookup(noted->entries, key);

    if (entry && entry != loader->entry) {
        if (loader_first_mention(loader, "a pod in two files"))
            input_warn(loader->warnings, pod->at,
                       "the %s is in %s too; of it, and any like it, only the first counts",
                       SHOWN(key), SHOWN(value_text(entry, "file", "")));
        return false;
    }
    if (*value_text(value_get(pod, "spec"), "nodeName", ""))
        noted->any_is_bound = true;
    else
        keep_note(loader, key, value_get(pod, "status"));
    g_hash_table_insert(noted->entries, g_steal_pointer(&key), (gpointer)loader->entry);
    return true;
}

struct pod_note snapshot_pod_note(const struct loader *loader, const char *space, const char *name)
{
    g_autofree char *key = kube_key("Pod", space, name);
    const struct pod_note *note = g_hash_table_lookup(noted_pods_of(loader)->notes, key);

    return note ? *note : (struct pod_note){0};
}

bool snapshot_has_bound_pods(const struct loader *loader)
{
    return noted_pods_of(loader)->any_is_bound;
}

static struct value *without(struct arena *arena, const struct value *map, const char *const *keys)
{
    struct value *rest = value_create(arena, VALUE_MAP, map->name, map->at);

    FOR_EACH_CHILD(child, map)
        if (!g_strv_contains(keys, child->name))
            value_share(arena, rest, child);
    return rest;
}

const struct value *snapshot_pod_as_new(struct arena *arena, const struct value *pod)
{
    struct value *fresh = without(arena, pod, KEYS("status", "spec"));

    if (value_get(pod, "spec"))
        value_append(fresh, without(arena, value_get(pod, "spec"), KEYS("nodeName")));
    return fresh;
}

bool snapshot_leaves_out(struct loader *loader, const struct manifest *manifest)
{
    const struct value *metadata = value_get(manifest->object, "metadata");

    if (!value_get(manifest->file->entry, "as"))
        return false;
    if (manifest->rule && !manifest->recorded_in && !value_get(metadata, "uid") &&
        !value_get(metadata, "creationTimestamp") && loader_first_mention(loader, "a manifest"))
        input_warn(loader->warnings, manifest->object->at,
                   "the %s %s has no pod in these files, and none is made for it or any like it; "
                   "to see whether it would fit, give it with --fit",
                   SHOWN(manifest->kind), SHOWN(kube_name(manifest->object)));
    return true;
}
