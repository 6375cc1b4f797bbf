#include "traces/input/value.h"

#include <string.h>

#include "traces/input/nearest.h"

struct value *value_create(struct arena *arena, enum value_kind kind, const char *name,
                           struct location at)
{
    struct value *value = ARENA_NEW(arena, struct value, 1);

    *value = (struct value){.kind = kind, .name = name, .text = "", .at = at};
    return value;
}

void value_append(struct value *parent, struct value *child)
{
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->count++;
    child->next = NULL;
}

struct value *value_copy(struct arena *arena, const struct value *value)
{
    struct value *copy =
        value_create(arena, value->kind, arena_text(arena, value->name), value->at);

    copy->text = arena_text(arena, value->text);
    FOR_EACH_CHILD(child, value)
        value_append(copy, value_copy(arena, child));
    return copy;
}

struct value *value_find(const struct value *map, const char *key)
{
    struct value *child = map->first;

    while (child && strcmp(child->name, key) != 0)
        child = child->next;
    return child;
}

const struct value *value_get(const struct value *map, const char *key)
{
    const struct value *child = map && map->kind == VALUE_MAP ? value_find(map, key) : NULL;

    return child && child->kind != VALUE_NULL ? child : NULL;
}

const struct value *value_path(const struct value *map, const char *keys)
{
    while (map && *keys) {
        size_t length = strcspn(keys, " ");
        char key[64];

        g_strlcpy(key, keys, MIN(length + 1, sizeof key));
        map = value_get(map, key);
        keys += length + (keys[length] == ' ');
    }
    return map;
}

const char *value_text(const struct value *map, const char *key, const char *fallback)
{
    const struct value *child = value_get(map, key);

    return child && child->kind == VALUE_TEXT ? child->text : fallback;
}

struct field value_field(const struct value *value)
{
    const char *text = value->kind == VALUE_LIST  ? "[...]"
                       : value->kind == VALUE_MAP ? "{...}"
                                                  : value->text;

    return (struct field){value->name, text, value->at};
}

bool value_check_length(size_t bytes, struct location at, GError **error)
{
    return bytes <= (size_t)VALUE_MAX_MIB << 20 ||
           INPUT_FAIL(error, at,
                      "a value is longer than the limit of %d MiB; is a quote never closed?",
                      VALUE_MAX_MIB);
}

bool value_check_tree_size(size_t bytes, struct location at, GError **error)
{
    return bytes <= (size_t)TREE_MAX_MIB << 20 ||
           INPUT_FAIL(error, at,
                      "one document or item passes the limit of %d MiB of memory, which holds "
                      "about 3 million values; is this the right file? If so, split it",
                      TREE_MAX_MIB);
}

bool value_expect(const struct value *value, enum value_kind kind, GError **error)
{
    static const char *const descriptions[] = {[VALUE_NULL] = "nothing",
                                               [VALUE_TEXT] = "a single value",
                                               [VALUE_LIST] =
                                                   "a list, with \"- \" before each entry",
                                               [VALUE_MAP] = "keys with values"};

    return !value || value->kind == kind ||
           FIELD_FAIL(value_field(value), error, descriptions[kind]);
}

bool value_expect_keys(const struct value *map, const char *const *keys, GError **error)
{
    if (!value_expect(map, VALUE_MAP, error))
        return false;
    FOR_EACH_CHILD(child, map)
        if (!g_strv_contains(keys, child->name))
            return INPUT_FAIL(error, child->at, "unknown key \"%s\" in %s.%s", SHOWN(child->name),
                              SHOWN(map->name), nearest_of(child->name, keys).text);
    return true;
}

bool value_reals(const struct value *list, double *out, size_t count, GError **error)
{
    if (list->kind != VALUE_LIST || list->count != count)
        return FIELD_FAIL(value_field(list), error,
                          phrase_printf("a list of %s", COUNTED(count, "number")).text);
    FOR_EACH_CHILD(item, list)
        if (!field_real(value_field(item), -G_MAXDOUBLE, G_MAXDOUBLE, out++, error))
            return false;
    return true;
}

bool value_require(const struct value *map, const char *key, const struct value **out,
                   GError **error)
{
    *out = value_get(map, key);
    return *out || INPUT_FAIL(error, map->at, "%s needs \"%s\"", SHOWN(map->name), key);
}

bool value_get_text(const struct value *map, const char *key, const char **out, GError **error)
{
    *out = value_text(map, key, *out);
    return value_expect(value_get(map, key), VALUE_TEXT, error);
}

bool value_get_boolean(const struct value *map, const char *key, bool *out, GError **error)
{
    const struct value *child = value_get(map, key);

    return !child || field_boolean(value_field(child), out, error);
}

bool value_get_time_ms(const struct value *map, const char *key, int64_t *out, GError **error)
{
    const struct value *child = value_get(map, key);

    return !child || field_time_ms(value_field(child), out, error);
}

bool value_get_integer(const struct value *map, const char *key, int64_t least, int64_t most,
                       int64_t *out, GError **error)
{
    const struct value *child = value_get(map, key);

    return !child || field_integer(value_field(child), least, most, out, error);
}

bool value_get_real(const struct value *map, const char *key, double least, double most,
                    double *out, GError **error)
{
    const struct value *child = value_get(map, key);

    return !child || field_real(value_field(child), least, most, out, error);
}

bool value_get_choice(const struct value *map, const char *key, const char *const *choices,
                      unsigned *out, GError **error)
{
    const struct value *child = value_get(map, key);

    return !child || field_choice(value_field(child), choices, out, error);
}
