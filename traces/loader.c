#include "traces/loader.h"

#include <string.h>

#include "traces/kube/objects.h"
#include "traces/nodes/inventory.h"
#include "traces/pods/intake.h"
#include "traces/pods/shapes.h"

struct loader *loader_create(const char *directory)
{
    struct loader *loader = g_new0(struct loader, 1);

    loader->arena = arena_create();
    loader->directory = arena_text(loader->arena, directory);
    loader->warnings = g_ptr_array_new_with_free_func(g_free);
    loader->models = g_ptr_array_new();
    loader->nodes = g_array_new(false, false, sizeof(struct mig_node_spec));
    loader->node_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    loader->groups = g_array_new(false, false, sizeof(struct node_group));
    loader->joins_ms = g_array_new(false, true, sizeof(int64_t));
    loader->shapes = shapes_create(loader->arena);
    loader->kube = kube_objects_create();
    loader->budgets = g_array_new(false, false, sizeof(struct disruption_budget));
    loader->states = g_hash_table_new(NULL, NULL);
    loader->intakes = g_ptr_array_new_with_free_func(intake_destroy);
    loader->paths = g_ptr_array_new();
    for (size_t i = 0; i < mig_catalogue_size(); i++)
        g_ptr_array_add(loader->models, (gpointer)mig_catalogue_model(i));
    return loader;
}

void *loader_state(const struct loader *loader, const struct state_type *type)
{
    void *state = g_hash_table_lookup(loader->states, type);

    if (!state) {
        state = arena_alloc(loader->arena, type->size);
        if (type->init)
            type->init(state);
        g_hash_table_insert(loader->states, (gpointer)type, state);
    }
    return state;
}

static void clear_state(gpointer key, gpointer state, gpointer unused)
{
    const struct state_type *type = key;

    (void)unused;
    if (type->clear)
        type->clear(state);
}

void loader_destroy(struct loader *loader)
{
    if (!loader)
        return;
    g_hash_table_foreach(loader->states, clear_state, NULL);
    g_hash_table_unref(loader->states);
    g_array_unref(loader->budgets);
    g_ptr_array_unref(loader->paths);
    g_ptr_array_unref(loader->intakes);
    kube_objects_destroy(loader->kube);
    shapes_destroy(loader->shapes);
    g_hash_table_unref(loader->node_numbers);
    g_array_unref(loader->joins_ms);
    g_array_unref(loader->groups);
    g_array_unref(loader->nodes);
    g_ptr_array_unref(loader->models);
    g_ptr_array_unref(loader->warnings);
    arena_destroy(loader->arena);
    g_free(loader);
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
    return stream_open(kept, path->at, error);
}

bool loader_configure(struct loader *loader, const struct value *scenario, GError **error)
{
    loader->scenario = scenario;
    FOR_EACH_ITEM(name, value_get(scenario, "ignore"))
        if (!value_expect(name, VALUE_TEXT, error))
            return false;
    return value_get_text(scenario, "team_label", &loader->team_label, error);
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
    if (!loader_ignores(loader, name))
        return INPUT_FAIL(error, at, "%s. With \"ignore: [%s]\" in the scenario, %s", problem,
                          SHOWN(name), effect);
    input_warn(loader->warnings, (struct location){0}, "%s is listed under ignore, so %s",
               SHOWN(name), effect);
    return true;
}
