#include "traces/input/value.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/input/timestamp.h"

#define VALUE_MAX_MIB 4  /* Of one scalar. A whole Kubernetes object may have 1.5. */
#define TREE_MAX_MIB 192 /* Of the memory for one document, or one item of a streamed list. */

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

struct value *value_add(struct arena *arena, struct value *parent, enum value_kind kind,
                        const char *name)
{
    value_append(parent, value_create(arena, kind, name, parent->at));
    return parent->last;
}

struct value *value_copy(struct arena *arena, const struct value *value)
{
    struct value *copy =
        value_create(arena, value->kind, arena_text(arena, value->name), value->at);

    copy->text = arena_text(arena, value->text);
    copy->is_literal = value->is_literal;
    FOR_EACH_CHILD(child, value)
        value_append(copy, value_copy(arena, child));
    return copy;
}

struct value *value_find(const struct value *map, const char *key)
{
    struct value *child = map->first;

    /* Most keys differ in their first letter, which spares a call. */
    while (child && (*child->name != *key || strcmp(child->name, key) != 0))
        child = child->next;
    return child;
}

const struct value *value_get(const struct value *map, const char *key)
{
    const struct value *child = map && map->kind == VALUE_MAP ? value_find(map, key) : NULL;

    return child && child->kind != VALUE_NULL ? child : NULL;
}

const struct value *value_get_or(const struct value *map, const char *key,
                                 const struct value *fallback)
{
    const struct value *child = value_get(map, key);

    return child ? child : fallback;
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

bool value_text_is(const struct value *map, const char *key, const char *text)
{
    return strcmp(value_text(map, key, ""), text) == 0;
}

const char *value_first_text(const struct value *texts)
{
    return texts ? (texts->first ? texts->first : texts)->text : "";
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
                          FORMATTED("a list of %s", COUNTED(count, "number")));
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

void value_append_key(GString *key, const struct value *value)
{
    g_string_append_printf(key, "(%d %zu:%s %zu:%s", value->kind, strlen(value->name), value->name,
                           strlen(value->text), value->text);
    FOR_EACH_CHILD(child, value)
        value_append_key(key, child);
    g_string_append_c(key, ')');
}

bool value_get_date_ms(const struct value *map, const char *key, int64_t *out, GError **error)
{
    const struct value *value = value_get(map, key);
    struct timestamp time;

    if (!value)
        return true;
    if (!timestamp_parse(value->text, &time) || time.day_first_ms != time.month_first_ms)
        return FIELD_FAIL(value_field(value), error, "a time such as 2026-03-01T14:30:00Z");
    if (time.day_first_ms > 0) /* A container that never ran has its times at 1970. */
        *out = time.day_first_ms;
    return true;
}
