#include "traces/kube/nodes/description.h"

#include <string.h>

#define MOST_LINES_IN_A_SECTION 10000

struct reader;

/* A heading, and what becomes of each line under it. */
struct section {
    const char *heading;
    const char *parent;
    const char *key;
    enum value_kind kind;
    bool (*read)(struct reader *reader, char *line, GError **error);
};

struct reader {
    const struct object_sink *sink;
    struct arena *arena;
    struct location at;
    struct value *node;
    const struct section *section; /* NULL under a heading that is of no use. */
    struct value *target;
};

bool stream_describes_nodes(const struct stream *stream)
{
    return g_regex_match_simple("^Name:[ \\t]+\\S+\\s+(Roles|Labels):", stream->data,
                                G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static struct value *add(struct reader *reader, struct value *parent, enum value_kind kind,
                         const char *name)
{
    struct value *value =
        value_create(reader->arena, kind, arena_text(reader->arena, name), reader->at);

    value_append(parent, value);
    return value;
}

static void add_text(struct reader *reader, struct value *parent, const char *name,
                     const char *text)
{
    add(reader, parent, VALUE_TEXT, name)->text = arena_text(reader->arena, text);
}

/* As text_cut(), but without the spaces that follow the separator. */
static char *split(char *text, const char *separators)
{
    char *rest = text_cut(text, separators);

    return rest ? g_strchug(rest) : NULL;
}

static bool read_pair(struct reader *reader, char *line, const char *separator, GError **error)
{
    const char *value = split(line, separator);

    if (!value)
        return INPUT_FAIL(
            error, reader->at,
            "found \"%s\" under %s; expected NAME%sVALUE, as kubectl describe prints it",
            SHOWN(line), reader->section->heading, separator);
    add_text(reader, reader->target, line, value);
    return true;
}

static bool read_label(struct reader *reader, char *line, GError **error)
{
    return read_pair(reader, line, "=", error);
}

static bool read_amount(struct reader *reader, char *line, GError **error)
{
    return read_pair(reader, line, ":", error);
}

static bool read_scalar(struct reader *reader, char *line, GError **error)
{
    (void)error;
    reader->target->text = arena_text(reader->arena, line);
    return true;
}

/* A long value follows its key on lines of its own. The first shows whether it is cut off. */
static bool read_annotation(struct reader *reader, char *line, GError **error)
{
    struct value *last = reader->target->last;
    size_t key_length = strspn(line, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "./_-");

    if (line[key_length] == ':' && (!line[key_length + 1] || line[key_length + 1] == ' '))
        return read_pair(reader, line, ":", error);
    if (last && !*last->text)
        last->text = arena_text(reader->arena, line);
    return true;
}

/* KEY[=VALUE]:EFFECT */
static bool read_taint(struct reader *reader, char *line, GError **error)
{
    struct value *taint = add(reader, reader->target, VALUE_MAP, "taints");
    const char *effect = split(line, ":");

    if (!effect)
        return INPUT_FAIL(error, reader->at, "the taint is \"%s\"; expected KEY=VALUE:EFFECT",
                          SHOWN(line));

    const char *value = split(line, "=");

    add_text(reader, taint, "key", line);
    add_text(reader, taint, "value", value ? value : "");
    add_text(reader, taint, "effect", effect);
    return true;
}

static bool read_condition(struct reader *reader, char *line, GError **error)
{
    struct value *condition = add(reader, reader->target, VALUE_MAP, "conditions");
    char *status = split(line, " \t");

    (void)error;
    add_text(reader, condition, "type", line);
    if (status) {
        split(status, " \t");
        add_text(reader, condition, "status", status);
    }
    return true;
}

static const struct section sections[] = {
    {"Name", "metadata", "name", VALUE_TEXT, read_scalar},
    {"Labels", "metadata", "labels", VALUE_MAP, read_label},
    {"Annotations", "metadata", "annotations", VALUE_MAP, read_annotation},
    {"Taints", "spec", "taints", VALUE_LIST, read_taint},
    {"Unschedulable", "spec", "unschedulable", VALUE_TEXT, read_scalar},
    {"Conditions", "status", "conditions", VALUE_LIST, read_condition},
    {"Capacity", "status", "capacity", VALUE_MAP, read_amount},
    {"Allocatable", "status", "allocatable", VALUE_MAP, read_amount},
};

static bool finish_node(struct reader *reader, GError **error)
{
    bool taken = !reader->node || reader->sink->take(reader->sink->data, reader->node, NULL, error);

    arena_empty(reader->arena);
    reader->node = NULL;
    return taken;
}

static bool begin_section(struct reader *reader, const char *heading, GError **error)
{
    reader->section = NULL;
    if (g_str_equal(heading, "Name")) {
        if (!finish_node(reader, error))
            return false;
        reader->node = value_create(reader->arena, VALUE_MAP, "Node", reader->at);
        add_text(reader, reader->node, "kind", "Node");
        for (const char *const *part = KEYS("metadata", "spec", "status"); *part; part++)
            add(reader, reader->node, VALUE_MAP, *part);
    }
    for (size_t i = 0; reader->node && i < G_N_ELEMENTS(sections); i++)
        if (g_str_equal(sections[i].heading, heading))
            reader->section = &sections[i];
    if (!reader->section)
        return true;

    struct value *parent = value_find(reader->node, reader->section->parent);

    if (value_find(parent, reader->section->key))
        return INPUT_FAIL(error, reader->at,
                          "found a second \"%s:\" in one node; expected \"Name:\" before it",
                          heading);
    reader->target = add(reader, parent, reader->section->kind, reader->section->key);
    return true;
}

static bool read_line(char *line, struct location at, void *data, GError **error)
{
    struct reader *reader = data;

    reader->at = at;
    if (*line && !g_ascii_isspace(*line)) {
        char *rest = split(line, ":");

        if (!begin_section(reader, line, error))
            return false;
        line = rest;
    }
    if (!reader->section || !line || !*g_strstrip(line) || g_str_equal(line, "<none>"))
        return true;
    if (reader->target->count == MOST_LINES_IN_A_SECTION)
        return INPUT_FAIL(error, at, "%s passes the limit of %s", reader->section->heading,
                          COUNTED(MOST_LINES_IN_A_SECTION, "line"));
    return reader->section->read(reader, line, error);
}

bool node_descriptions_read(struct stream *stream, const struct object_sink *sink, GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    struct reader reader = {.sink = sink, .arena = arena};

    return stream_read_lines(stream, read_line, &reader, error) && finish_node(&reader, error);
}
