#include "traces/kube/paths.h"

#include <string.h>

static const struct value *follow(const struct value *from, const char *path)
{
    bool any = path[0] == '*' && (!path[1] || path[1] == '.');

    if (!*path)
        return from->kind == VALUE_NULL ? NULL : from;
    FOR_EACH_CHILD(child, any || from->kind == VALUE_MAP ? from : NULL) {
        size_t length = any ? 1 : strlen(child->name);

        if (!any && (strncmp(path, child->name, length) != 0 || !strchr(".", path[length])))
            continue;

        const struct value *found = follow(child, path + length + (path[length] == '.'));

        if (found)
            return found;
    }
    return NULL;
}

static const struct value *find_one(struct path_scope scope, const char *path)
{
    if (g_str_has_prefix(path, "$."))
        return follow(scope.object, path + strlen("$."));
    return follow(scope.part, strcmp(path, ".") == 0 ? "" : path);
}

const struct value *path_find(struct path_scope scope, const struct value *paths)
{
    FOR_EACH_ITEM(path, paths) {
        const struct value *found = path->kind == VALUE_MAP || g_ascii_isdigit(*path->text)
                                        ? path
                                        : find_one(scope, path->text);

        if (found)
            return found;
    }
    return NULL;
}

bool path_count(struct path_scope scope, const struct value *paths, int64_t *out, GError **error)
{
    const struct value *found = path_find(scope, paths);

    return !found || field_integer(value_field(found), 0, INT32_MAX, out, error);
}

bool path_test(struct path_scope scope, const struct value *conditions, bool *holds, GError **error)
{
    *holds = false;
    FOR_EACH_ITEM(condition, conditions) {
        const char *wanted = strchr(condition->text, '=');
        g_autofree char *path = g_strndup(condition->text, strcspn(condition->text, "="));
        const struct value *found = find_one(scope, path);

        if (found && wanted)
            *holds = strcmp(wanted, "=*") == 0 || strcmp(wanted + 1, found->text) == 0;
        else if (found && !field_boolean(value_field(found), holds, error))
            return false;
        if (*holds)
            break;
    }
    return true;
}

void value_share(struct arena *arena, struct value *parent, const struct value *child)
{
    value_append(parent, arena_copy(arena, child, sizeof *child));
}

static struct value *empty_like(struct arena *arena, const struct value *model)
{
    return value_create(arena, model->kind, model->name, model->at);
}

const struct value *value_with(struct arena *arena, const struct value *map, const char *keys,
                               const struct value *child)
{
    if (!child || (map && map->kind != VALUE_MAP)) /* The reader of a bad map refuses it. */
        return map;

    size_t length = strcspn(keys, " ");
    const char *key = arena_text_of(arena, keys, length);
    struct value *copy =
        value_create(arena, VALUE_MAP, map ? map->name : key, (map ? map : child)->at);

    FOR_EACH_CHILD(other, map)
        if (strcmp(other->name, key) != 0)
            value_share(arena, copy, other);
    value_share(arena, copy,
                keys[length] ? value_with(arena, value_get(map, key), keys + length + 1, child)
                             : child);
    copy->last->name = key;
    return copy;
}

const struct value *value_overlay(struct arena *arena, const struct value *base,
                                  const struct value *over)
{
    if (!base || !over || base->kind != VALUE_MAP || over->kind != VALUE_MAP)
        return over && over->kind != VALUE_NULL ? over : base;

    g_autoptr(GHashTable) unused = g_hash_table_new(g_str_hash, g_str_equal);
    struct value *merged = empty_like(arena, over);

    FOR_EACH_CHILD(child, base)
        g_hash_table_insert(unused, (gpointer)child->name, (gpointer)child);
    FOR_EACH_CHILD(child, over) {
        const struct value *under = g_hash_table_lookup(unused, child->name);

        value_share(arena, merged, under ? value_overlay(arena, under, child) : child);
        g_hash_table_remove(unused, child->name);
    }
    FOR_EACH_CHILD(child, base)
        if (g_hash_table_contains(unused, child->name))
            value_share(arena, merged, child);
    return merged;
}

const struct value *value_joined(struct arena *arena, const struct value *first,
                                 const struct value *second)
{
    if (!first || !second || first->kind != VALUE_LIST)
        return first ? first : second;

    struct value *list = empty_like(arena, first);

    FOR_EACH_CHILD(entry, first)
        value_share(arena, list, entry);
    FOR_EACH_ITEM(entry, second)
        value_share(arena, list, entry);
    return list;
}
