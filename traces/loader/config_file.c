#include "traces/loader/config_file.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/input/objects.h"

struct finder {
    struct arena *arena;
    const struct config_kind *kind;
    struct config_source *source;
};

/* Those of the GPU Operator or the device plugin, perhaps as a part of another chart. */
static const struct value *helm_values(const struct value *object)
{
    for (const char *const *chart = KEYS("gpu-operator", "nvidia-device-plugin"); *chart; chart++)
        if (value_get(object, *chart))
            return value_get(object, *chart);
    for (const char *const *key = KEYS("devicePlugin", "mig", "migManager", "driver", "toolkit",
                                       "operator", "config", "migStrategy");
         *key; key++)
        if (value_get(object, *key))
            return object;
    return NULL;
}

static void keep(const struct finder *finder, const struct value *config)
{
    value_append(finder->source->configs, value_copy(finder->arena, config));
}

static bool holds_config(const struct config_kind *kind, const char *text)
{
    return kind->pattern
               ? g_regex_match_simple(kind->pattern, text, G_REGEX_RAW | G_REGEX_DOTALL, 0)
               : strstr(text, kind->mark) != NULL;
}

static bool consider(void *data, const struct value *object, const struct value *list,
                     GError **error)
{
    const struct finder *finder = data;
    const char *kind = value_text(object, "kind", finder->kind->mark);
    bool is_bare = strcmp(kind, finder->kind->mark) == 0;
    const struct value *values = is_bare                              ? helm_values(object)
                                 : strcmp(kind, "ClusterPolicy") == 0 ? value_get(object, "spec")
                                                                      : NULL;

    (void)list, (void)error;
    if (values && finder->kind->in_helm) {
        finder->source->values = value_copy(finder->arena, values);
        for (const char *const *path = finder->kind->in_helm; *path; path++)
            FOR_EACH_CHILD(entry, value_path(values, *path))
                keep(finder, entry);
    } else if (is_bare) {
        keep(finder, object);
        finder->source->configs->last->name = "";
    } else if (strcmp(kind, "ConfigMap") == 0) {
        FOR_EACH_CHILD(entry, value_get(object, "data"))
            if (holds_config(finder->kind, entry->text))
                keep(finder, entry);
    }
    return true;
}

bool config_file_list(struct loader *loader, const struct value *value,
                      const struct config_kind *kind, struct config_source *out, GError **error)
{
    struct finder finder = {loader->arena, kind, out};
    const struct value *path = value->kind == VALUE_TEXT ? value : value_get(value, "file");

    *out = (struct config_source){
        .configs = value_create(loader->arena, VALUE_LIST, value->name, value->at)};
    if (!path && !value_get(value, "data") && !(kind->in_helm && helm_values(value))) {
        keep(&finder, value);
        return true;
    }
    if (!path)
        return consider(&finder, value, NULL, error);

    g_autoptr(Stream) stream = loader_open(loader, path, error);

    return stream && objects_read(stream, &(struct object_sink){consider, &finder}, error);
}

const struct value *config_file_pick(struct loader *loader, const struct config_source *source,
                                     const struct value *value, const struct config_kind *kind,
                                     const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, source->configs->count + 1);
    size_t count = 0;

    FOR_EACH_CHILD(entry, source->configs) {
        names[count++] = entry->name;
        if (name ? strcmp(entry->name, name) != 0 : source->configs->count != 1)
            continue;
        if (entry->kind == VALUE_TEXT)
            return document_from_block(entry->text, value->name, entry->at, loader->arena, error);

        struct value *config = value_copy(loader->arena, entry);

        config->name = value->name;
        return config;
    }
    if (!count)
        input_set_error(
            error, value->at,
            "%s holds no configuration; expected one with \"%s\", bare or in a ConfigMap",
            SHOWN(value->name), kind->mark);
    else if (name)
        input_set_error(error, value->at, "the ConfigMap has no entry \"%s\".%s", SHOWN(name),
                        nearest_of(name, names).text);
    else
        input_set_error(error, value->at,
                        "%s holds %zu configurations; choose one with {file: PATH, key: NAME}.%s",
                        SHOWN(value->name), count, nearest_of("", names).text);
    return NULL;
}

const struct value *config_file_read(struct loader *loader, const struct value *value,
                                     const char *mark, GError **error)
{
    struct config_kind kind = {.mark = mark};
    struct config_source source;

    return config_file_list(loader, value, &kind, &source, error)
               ? config_file_pick(loader, &source, value, &kind, value_text(value, "key", NULL),
                                  error)
               : NULL;
}
