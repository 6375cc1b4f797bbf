#include "traces/kube/config_file.h"

#include <string.h>

#include "traces/input/nearest.h"

struct finder {
    struct loader *loader;
    const char *mark;
    GPtrArray *found; /* Documents, and ConfigMap entries still as text. */
};

static bool consider(void *data, const struct value *object, const struct value *list,
                     GError **error)
{
    struct finder *finder = data;
    const char *kind = value_text(object, "kind", finder->mark);

    (void)list, (void)error;
    if (strcmp(kind, finder->mark) == 0)
        g_ptr_array_add(finder->found, value_copy(finder->loader->arena, object));
    if (strcmp(kind, "ConfigMap") == 0)
        FOR_EACH_CHILD(entry, value_get(object, "data"))
            if (strstr(entry->text, finder->mark))
                g_ptr_array_add(finder->found, value_copy(finder->loader->arena, entry));
    return true;
}

static const struct value *pick(GPtrArray *found, const struct value *value, const char *mark,
                                GError **error)
{
    const char *key = value_text(value, "key", NULL);
    g_autofree const char **names = g_new0(const char *, found->len + 1);

    for (guint i = 0; i < found->len; i++) {
        const struct value *entry = found->pdata[i];

        if (key ? strcmp(entry->name, key) == 0 : found->len == 1)
            return entry;
        names[i] = entry->name;
    }
    if (!found->len)
        input_set_error(
            error, value->at,
            "%s holds no configuration; expected one with \"%s\", bare or in a ConfigMap",
            SHOWN(value->name), mark);
    else if (key)
        input_set_error(error, value->at, "the ConfigMap has no entry \"%s\".%s", SHOWN(key),
                        nearest_of(key, names).text);
    else
        input_set_error(error, value->at,
                        "%s holds %u configurations; choose one with {file: PATH, key: NAME}.%s",
                        SHOWN(value->name), found->len, nearest_of("", names).text);
    return NULL;
}

const struct value *config_file_read(struct loader *loader, const struct value *value,
                                     const char *mark, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    struct finder finder = {loader, mark, found};
    const struct value *path = value->kind == VALUE_TEXT ? value : value_get(value, "file");

    if (!path && !value_get(value, "data"))
        return value;

    g_autoptr(Stream) stream = path ? loader_open(loader, path, error) : NULL;

    if (path ? !stream || !objects_read(stream, &(struct object_sink){consider, &finder}, error)
             : !consider(&finder, value, NULL, error))
        return NULL;

    struct value *config = (struct value *)pick(found, value, mark, error);

    if (config && config->kind == VALUE_TEXT)
        return document_from_block(config->text, value->name, config->at, loader->arena, error);
    if (config)
        config->name = value->name;
    return config;
}
