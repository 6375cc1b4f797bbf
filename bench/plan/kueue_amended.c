/* The user's own Kueue objects, with the quotas of a split. */
#include <string.h>

#include "bench/plan/kueue_objects.h"
#include "traces/input/objects.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/objects/writer.h"
#include "traces/kube/quotas/kept.h"

static void drop(const struct value *map, const char *const *keys)
{
    for (; map && *keys; keys++)
        if (value_get(map, *keys))
            value_find(map, *keys)->kind = VALUE_NULL;
}

static void set_text(struct arena *arena, struct value *map, const char *key, const char *text)
{
    struct value *value = value_find(map, key);

    if (!value)
        value = value_add(arena, map, VALUE_TEXT, key);
    value->kind = VALUE_TEXT;
    value->text = arena_text(arena, text);
}

/* Without what the API server adds, which would be stale. The items of a list may lack a kind. */
static struct value *copy_to_apply(struct arena *arena, const struct value *object,
                                   const char *kind, const char *version)
{
    struct value *copy = value_copy(arena, object);
    const struct value *metadata = value_get(copy, "metadata");

    if (!value_get(copy, "apiVersion"))
        set_text(arena, copy, "apiVersion", version);
    set_text(arena, copy, "kind", kind);
    drop(copy, KEYS("status"));
    drop(metadata, KEYS("uid", "resourceVersion", "generation", "creationTimestamp",
                        "managedFields", "selfLink", "finalizers"));
    drop(value_get(metadata, "annotations"),
         KEYS("kubectl.kubernetes.io/last-applied-configuration"));
    return copy;
}

static struct value *entry_named(const struct value *list, const char *name)
{
    struct value *entry = list->first;

    while (!value_text_is(entry, "name", name))
        entry = entry->next;
    return entry;
}

static void set_quota(struct arena *arena, const struct splits *splits, const struct split *split,
                      guint index, const struct value *queue)
{
    const struct quotas *quotas = splits->scenario->loader->quotas;
    const struct slot *slot = &splits->slots[index];
    const struct value *group = value_first(value_path(queue, "spec resourceGroups"));
    int64_t lending_limit =
        quota_node_at(quotas, slot->queue)->groups[slot->group].quotas[slot->place].lending_limit;
    int64_t nominal = split_nominal(splits, split, index);

    for (uint32_t i = 0; i < slot->group; i++)
        group = group->next;

    const struct value *flavor =
        entry_named(value_get(group, "flavors"), flavor_at(quotas, slot->pool->flavor)->name);
    struct value *entry =
        entry_named(value_get(flavor, "resources"), quotas->resources->pdata[slot->pool->resource]);

    set_text(arena, entry, "nominalQuota", FORMATTED("%" G_GINT64_FORMAT, nominal));
    if (lending_limit != NO_LIMIT && lending_limit > nominal)
        set_text(arena, entry, "lendingLimit", FORMATTED("%" G_GINT64_FORMAT, nominal));
}

static void write_kept(const struct splits *splits, const struct split *split, enum quota_kind kind,
                       const struct quota_object *kept, GString *out)
{
    const struct quotas *quotas = splits->scenario->loader->quotas;
    g_autoptr(Arena) arena = arena_create();
    struct value *copy = copy_to_apply(arena, kept->object, quota_kind_names[kind],
                                       kind == KIND_RESOURCE_QUOTA ? "v1"
                                       : kept->is_v1beta1          ? KUEUE_GROUP "/v1beta1"
                                                                   : KUEUE_VERSION);

    for (guint i = 0; kind == KIND_CLUSTER_QUEUE && i < splits->slot_count; i++)
        if (split->steps[i] &&
            g_str_equal(quota_node_at(quotas, splits->slots[i].queue)->name, kept->name))
            set_quota(arena, splits, split, i, copy);
    if (kind == KIND_CONFIGURATION)
        g_string_append(out, CONFIGURATION_COMMENT);
    kube_object_write(copy, out);
}

struct copier {
    GString *out;
    bool has_configuration;
};

static bool holds_configuration(const struct value *config_map)
{
    FOR_EACH_CHILD(entry, value_get(config_map, "data"))
        if (strstr(entry->text, "config." KUEUE_GROUP "/"))
            return true;
    return false;
}

/* The loader keeps only what it needs of these kinds, so they are read again. */
static bool write_other(void *data, const struct value *object, const struct value *list,
                        G_GNUC_UNUSED GError **error)
{
    struct copier *copier = data;
    struct phrase kind = kube_kind(object, list);
    g_autoptr(Arena) arena = arena_create();
    bool is_config_map = g_str_equal(kind.text, "ConfigMap") && holds_configuration(object);

    if (is_config_map || g_str_equal(kind.text, "Configuration")) /* The last one counts. */
        copier->has_configuration = is_config_map;
    if (is_config_map ||
        g_strv_contains(KEYS("Namespace", "PriorityClass", "LimitRange"), kind.text))
        kube_object_write(
            copy_to_apply(arena, object, kind.text, value_text(list, "apiVersion", "v1")),
            copier->out);
    return true;
}

static bool write_others(const struct scenario *scenario, struct copier *copier, GError **error)
{
    const struct value *files = value_path(scenario->tree, "quotas file");

    FOR_EACH_ITEM(file, files) {
        g_autofree char *path =
            g_path_is_absolute(file->text)
                ? g_strdup(file->text)
                : g_build_filename(scenario->loader->directory, file->text, NULL);

        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;

        g_autoptr(Stream) stream = stream_open(path, file->at, error);

        if (!stream || !objects_read(stream, &(struct object_sink){write_other, copier}, error))
            return false;
    }
    return true;
}

bool kueue_objects_amend(const struct splits *splits, const struct split *split, GString *out,
                         GError **error)
{
    static const enum quota_kind order[] = {
        KIND_FLAVOR,         KIND_COHORT,         KIND_CLUSTER_QUEUE, KIND_LOCAL_QUEUE,
        KIND_WORKLOAD_CLASS, KIND_RESOURCE_QUOTA, KIND_CONFIGURATION};
    struct copier copier = {out, false};

    if (!write_others(splits->scenario, &copier, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(order) - copier.has_configuration; i++) {
        const GPtrArray *all = quota_objects(splits->scenario->loader, order[i]);

        for (guint at = 0; at < all->len; at++) {
            const struct quota_object *kept = all->pdata[at];

            if (!kept->entry || order[i] == KIND_CLUSTER_QUEUE)
                write_kept(splits, split, order[i], kept, out);
        }
    }
    return true;
}
