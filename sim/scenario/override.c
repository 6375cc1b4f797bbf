#include "sim/scenario/override.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/input/nearest.h"

static const char *name_within(const struct value *parent, const struct value *child)
{
    return parent->kind == VALUE_MAP ? child->name : value_text(child, "name", NULL);
}

/* Names may hold dots themselves, as nvidia.com/gpu does, so the longest that matches wins. */
static struct value *find_named(const struct value *parent, const char *path, size_t *length)
{
    struct value *found = NULL;

    for (struct value *child = parent->first; child; child = child->next) {
        const char *name = name_within(parent, child);
        size_t size = name ? strlen(name) : 0;

        if (size && strncmp(path, name, size) == 0 && (!path[size] || path[size] == '.') &&
            (!found || size > *length)) {
            found = child;
            *length = size;
        }
    }
    return found;
}

static struct value *find_numbered(const struct value *list, const char *step, struct location at,
                                   GError **error)
{
    struct nearest nearest = {.typed = step};
    guint64 position = 0;

    if (list->count && g_ascii_string_to_unsigned(step, 10, 0, list->count - 1, &position, NULL)) {
        struct value *child = list->first;

        while (position-- > 0)
            child = child->next;
        return child;
    }
    FOR_EACH_CHILD(child, list)
        if (name_within(list, child))
            nearest_offer(&nearest, name_within(list, child));
    input_set_error(error, at,
                    "%s has no entry \"%s\".%s Expected an entry's name, or a position below %zu",
                    SHOWN(list->name), SHOWN(step), nearest_hint(&nearest).text, list->count);
    return NULL;
}

/* Under these keys every child is a scalar, whose name takes up the rest of the path. */
static bool has_dotted_keys(const struct value *map)
{
    return g_strv_contains(KEYS("requests", "labels", "node_selector", "resources", "mig"),
                           map->name);
}

static struct value *step_into(struct value *parent, const char **path, struct location at,
                               struct arena *arena, GError **error)
{
    size_t length =
        has_dotted_keys(parent) && parent->kind != VALUE_LIST ? strlen(*path) : strcspn(*path, ".");
    struct value *child = find_named(parent, *path, &length);
    g_autofree char *step = g_strndup(*path, length);

    *path += length + ((*path)[length] == '.');
    if (child)
        return child;
    if (parent->kind == VALUE_LIST)
        return find_numbered(parent, step, at, error);
    if (parent->kind == VALUE_TEXT) {
        input_set_error(
            error, at, "%s is the single value \"%s\", with no key \"%s\" in it; set it as a whole",
            SHOWN(parent->name), SHOWN(parent->text), SHOWN(step));
        return NULL;
    }
    parent->kind = VALUE_MAP;
    child = value_create(arena, VALUE_NULL, arena_text(arena, step), at);
    value_append(parent, child);
    return child;
}

static void rename_value(struct value *value, const char *name)
{
    value->name = name;
    for (struct value *item = value->first; item && value->kind == VALUE_LIST; item = item->next)
        rename_value(item, name);
}

bool override_set(struct value *root, const char *path, struct value *value, struct arena *arena,
                  GError **error)
{
    struct value *target = root;

    if (!*path)
        return INPUT_FAIL(error, value->at,
                          "the path is empty; expected one such as cluster.h100.count");
    while (target && *path)
        target = step_into(target, &path, value->at, arena, error);
    if (!target)
        return false;
    rename_value(value, target->name);
    value->next = target->next;
    *target = *value;
    return true;
}

bool override_apply(struct value *root, const char *assignment, struct arena *arena, GError **error)
{
    struct location at = {arena_printf(arena, "--set %s", SHOWN(assignment)), 0};
    const char *equals = strchr(assignment, '=');

    if (!equals || equals == assignment)
        return INPUT_FAIL(error, at, "expected PATH=VALUE, such as cluster.h100.count=12");

    if (!equals[1])
        return INPUT_FAIL(error, at, "the value is empty; to remove a key, set it to null");

    g_autofree char *whole_path = g_strndup(assignment, (size_t)(equals - assignment));
    struct value *value = document_from_text(equals + 1, whole_path, at, arena, error);

    return value && override_set(root, whole_path, value, arena, error);
}
