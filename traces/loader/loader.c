#include "traces/loader/loader.h"

#include <string.h>

#include "traces/input/kept_objects.h"
#include "traces/input/objects.h"
#include "traces/model/node.h"

#define MOST_KEPT_BYTES ((size_t)512 << 20)

DEFINE_LOADER_OBJECT(GHashTable, memos, arena_table(arena, g_free))
DEFINE_LOADER_OBJECT(GHashTable, topics, arena_table(arena, g_free))

struct loader *loader_create(const char *directory)
{
    struct arena *arena = arena_create();
    struct loader *loader = ARENA_MAKE(
        arena, struct loader, .arena = arena, .directory = arena_text(arena, directory),
        .warnings = arena_pointers(arena), .paths = arena_pointers(arena),
        .states = arena_own_table(arena, g_hash_table_new(NULL, NULL)),
        .models = arena_pointers(arena), .nodes = arena_array(arena, sizeof(struct mig_node_spec)),
        .groups = arena_array(arena, sizeof(struct node_group)),
        .joins_ms = arena_array(arena, sizeof(int64_t)), .shapes = shapes_create(arena),
        .budgets = arena_array(arena, sizeof(struct disruption_budget)),
        .intakes = arena_pointers(arena));

    g_ptr_array_set_free_func(loader->warnings, g_free);
    /* Runs read the memos on several threads, so none of them may make the table. */
    memos_of(loader);
    for (size_t i = 0; i < mig_catalogue_size(); i++)
        g_ptr_array_add(loader->models, (gpointer)mig_catalogue_model(i));
    return loader;
}

void loader_destroy(struct loader *loader)
{
    if (loader)
        arena_destroy(loader->arena);
}

struct stream *loader_open(struct loader *loader, const struct value *path, GError **error)
{
    if (!value_expect(path, VALUE_TEXT, error))
        return NULL;

    bool as_written = g_path_is_absolute(path->text) || strcmp(loader->directory, ".") == 0;
    g_autofree char *full =
        as_written ? g_strdup(path->text) : g_build_filename(loader->directory, path->text, NULL);

    char *kept = arena_text(loader->arena, full);

    g_ptr_array_add(loader->paths, kept);

    const char *copy = loader->copies ? g_hash_table_lookup(loader->copies, kept) : NULL;

    return stream_open_as(kept, copy ? copy : kept, path->at, error);
}

void loader_keep_objects(struct loader *loader)
{
    loader->kept_objects = kept_objects_create(loader->arena, MOST_KEPT_BYTES);
    loader->keeps_objects = true;
}

bool loader_read_objects(const struct loader *loader, struct stream *stream,
                         const struct object_sink *sink, GError **error)
{
    return loader->kept_objects
               ? kept_objects_read(loader->kept_objects, loader->keeps_objects, stream, sink, error)
               : objects_read(stream, sink, error);
}

bool loader_check_ignore(const struct value *map, GError **error)
{
    FOR_EACH_ITEM(name, value_get(map, "ignore"))
        if (!value_expect(name, VALUE_TEXT, error))
            return false;
    return true;
}

bool loader_configure(struct loader *loader, const struct value *scenario, GError **error)
{
    loader->scenario = scenario;
    return loader_check_ignore(scenario, error) &&
           value_get_text(scenario, "team_label", &loader->team_label, error);
}

static bool lists(const struct value *names, const char *wanted)
{
    FOR_EACH_ITEM(name, names)
        if (g_ascii_strcasecmp(name->text, wanted) == 0)
            return true;
    return false;
}

bool loader_ignores(const struct loader *loader, const char *name)
{
    return lists(value_get(loader->scenario, "ignore"), name) ||
           lists(value_get(loader->entry, "ignore"), name);
}

bool loader_refuse_unless_ignored(struct loader *loader, struct location at, const char *name,
                                  const char *problem, const char *effect, GError **error)
{
    if (loader->tolerated && g_strv_contains(loader->tolerated, name)) {
        if (loader_first_mention(loader, FORMATTED("tolerated %s", name)))
            input_warn(loader->warnings, at, "%s. As it is, %s", problem, effect);
        return true;
    }
    if (!loader_ignores(loader, name) && loader->is_snapshot)
        return INPUT_FAIL(error, at, "%s. With \"--ignore %s\", %s", problem, SHOWN(name), effect);
    if (!loader_ignores(loader, name))
        return INPUT_FAIL(error, at, "%s. With \"ignore: [%s]\" in the scenario, %s", problem,
                          SHOWN(name), effect);
    input_warn(loader->warnings, (struct location){0}, "%s is %s, so %s", SHOWN(name),
               loader->is_snapshot ? "ignored" : "listed under ignore", effect);
    return true;
}

struct phrase loader_place(const struct loader *loader, const char *key)
{
    return loader->is_snapshot ? phrase_printf("as a file") : phrase_printf("under %s", key);
}

bool pods_reserve(struct loader *loader, size_t count, struct location at, GError **error)
{
    loader->pod_count += count;
    return pods_check_count(loader->pod_count, at, error);
}

bool pods_add(struct loader *loader, GArray *pods, struct pod pod, struct location at,
              GError **error)
{
    if (!pods_reserve(loader, 1, at, error))
        return false;
    pod.serial = SERIAL(*pod.name ? NO_SERIAL : pods->len);
    pod.name = *pod.name ? arena_text(loader->arena, pod.name) : "pod";
    g_array_append_val(pods, pod);
    return true;
}

bool loader_first_mention(const struct loader *loader, const char *topic)
{
    return g_hash_table_add(topics_of(loader), g_strdup(topic));
}

static bool settle(void *loader, struct table_doubt doubt, GError **error)
{
    return loader_refuse_unless_ignored(loader, doubt.at, doubt.name, doubt.problem, doubt.effect,
                                        error);
}

struct table *loader_open_table(struct loader *loader, struct stream *stream,
                                const struct table_layout *const *layouts, size_t layout_count,
                                size_t *which, GError **error)
{
    return table_open_for(stream, layouts, layout_count, which,
                          (struct table_listener){loader->warnings, settle, loader}, error);
}

const void *memo_find(const struct loader *loader, const char *key)
{
    return g_hash_table_lookup(memos_of(loader), key);
}

const void *memo_keep(struct loader *loader, const char *key, const void *data, size_t size)
{
    void *copy = arena_copy(loader->arena, data, size);

    g_hash_table_insert(memos_of(loader), g_strdup(key), copy);
    return copy;
}
