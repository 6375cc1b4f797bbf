#include "traces/kube/dra/cel_value.h"

#include <string.h>

#define VERSION_PART_LIMIT 1000000

static const struct cel_value invalid = {.type = CEL_INVALID};

struct cel_value cel_boolean(bool truth)
{
    return (struct cel_value){.type = CEL_BOOLEAN, .number = truth};
}

static struct cel_value quantity(const char *text)
{
    struct cel_value value = {.type = CEL_QUANTITY};

    return field_cpu_milli((struct field){.text = text}, &value.number, NULL) ? value : invalid;
}

static struct cel_value version(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", -1);
    struct cel_value value = {.type = CEL_VERSION};

    for (size_t i = 0; parts[i]; i++) {
        guint64 part = 0;

        if (i > 2 ||
            !g_ascii_string_to_unsigned(parts[i], 10, 0, VERSION_PART_LIMIT - 1, &part, NULL))
            return invalid;
        value.number = value.number * VERSION_PART_LIMIT + (int64_t)part;
    }
    return g_strv_length(parts) == 3 ? value : invalid;
}

struct cel_value cel_from_device(const struct value *entry, bool is_capacity)
{
    struct cel_value value = {.type = CEL_INTEGER};

    if (is_capacity)
        return quantity(value_text(entry, "value", entry->text));
    if (value_get(entry, "string"))
        return (struct cel_value){.type = CEL_STRING, .text = value_text(entry, "string", "")};
    if (value_get(entry, "version"))
        return version(value_text(entry, "version", ""));
    if (value_get(entry, "bool"))
        return cel_boolean(value_text_is(entry, "bool", "true"));
    return value_get(entry, "int") &&
                   value_get_integer(entry, "int", -INT64_MAX, INT64_MAX, &value.number, NULL)
               ? value
               : invalid;
}

static struct cel_value call_on_string(struct arena *arena, const char *name, const char *text,
                                       const char *argument)
{
    if (!argument) {
        g_autofree char *changed =
            g_str_equal(name, "lowerAscii") ? g_ascii_strdown(text, -1) : g_ascii_strup(text, -1);

        return (struct cel_value){.type = CEL_STRING, .text = arena_text(arena, changed)};
    }
    if (strcmp(name, "matches") == 0) {
        g_autoptr(GRegex) pattern = g_regex_new(argument, G_REGEX_RAW, 0, NULL);

        return pattern ? cel_boolean(g_regex_match(pattern, text, 0, NULL)) : invalid;
    }
    if (strcmp(name, "contains") == 0)
        return cel_boolean(strstr(text, argument) != NULL);
    return cel_boolean(g_str_equal(name, "startsWith") ? g_str_has_prefix(text, argument)
                                                       : g_str_has_suffix(text, argument));
}

static int order_of(struct cel_value a, struct cel_value b)
{
    return a.type == CEL_STRING ? strcmp(a.text, b.text) : THREE_WAY(a.number, b.number);
}

struct cel_value cel_call(struct arena *arena, const char *name, const struct cel_value *target,
                          const struct cel_value *argument)
{
    bool compares = target && argument &&
                    g_strv_contains(KEYS("compareTo", "isGreaterThan", "isLessThan"), name);
    bool on_string =
        target && g_strv_contains(argument ? KEYS("matches", "contains", "startsWith", "endsWith")
                                           : KEYS("lowerAscii", "upperAscii"),
                                  name);

    if (!target && argument && argument->type == CEL_STRING &&
        g_strv_contains(KEYS("quantity", "semver"), name))
        return g_str_equal(name, "quantity") ? quantity(argument->text) : version(argument->text);
    if (!compares && !on_string)
        return invalid;
    if (target->type == CEL_UNKNOWN || (argument && argument->type == CEL_UNKNOWN))
        return target->type == CEL_UNKNOWN ? *target : *argument;
    if (argument && argument->type != target->type)
        return invalid;
    if (on_string)
        return target->type == CEL_STRING
                   ? call_on_string(arena, name, target->text, argument ? argument->text : NULL)
                   : invalid;
    if (target->type != CEL_QUANTITY && target->type != CEL_VERSION)
        return invalid;

    int order = order_of(*target, *argument);

    if (g_str_equal(name, "compareTo"))
        return (struct cel_value){.type = CEL_INTEGER, .number = order};
    return cel_boolean(strcmp(name, "isGreaterThan") == 0 ? order > 0 : order < 0);
}

struct cel_value cel_compare(struct cel_value left, const char *comparison, struct cel_value right)
{
    bool is_equality = *comparison == '=' || *comparison == '!';

    if (left.type == CEL_UNKNOWN || right.type == CEL_UNKNOWN)
        return left.type == CEL_UNKNOWN ? left : right;
    if (left.type != right.type || left.type == CEL_INVALID ||
        (!is_equality && left.type >= CEL_QUANTITY))
        return invalid;

    int order = order_of(left, right);

    if (*comparison == '!')
        return cel_boolean(order != 0);
    return cel_boolean(strchr(comparison, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL);
}

struct cel_value cel_join(struct cel_value left, bool deciding, struct cel_value right)
{
    if ((left.type != CEL_BOOLEAN && left.type != CEL_UNKNOWN) ||
        (right.type != CEL_BOOLEAN && right.type != CEL_UNKNOWN))
        return invalid;
    if (left.type == CEL_BOOLEAN)
        return left.number == deciding ? left : right;
    return right.type == CEL_BOOLEAN && right.number == deciding ? right : left;
}
