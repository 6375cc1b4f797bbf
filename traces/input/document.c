#include "traces/input/document.h"

#include <string.h>
#include <yaml.h>

static bool check_list_is_whole(const struct value *list, GError **error)
{
    const struct value *token = value_path(list, "metadata continue");

    return !token || !*token->text ||
           INPUT_FAIL(error, token->at,
                      "metadata.continue is set, so this is one page of a longer list; save the "
                      "whole list with kubectl get, or ask the API without \"limit\"");
}

static bool check_response_is_whole(const struct value *response, GError **error)
{
    const struct value *warning = value_first(value_get(response, "warnings"));
    const struct value *sign = warning ? warning : value_get(response, "error");
    bool is_partial = false;

    if (!value_get_boolean(response, "isPartial", &is_partial, error))
        return false;
    if (is_partial)
        sign = value_get(response, "isPartial");
    else if (!sign && value_text_is(response, "status", "error"))
        sign = value_get(response, "status");
    return !sign || INPUT_FAIL(error, sign->at,
                               "this response is incomplete (%s: %s), and would understate the "
                               "demand; export it again when every store answers",
                               sign->name, SHOWN(sign->text));
}

static const struct value *if_list(const struct value *value)
{
    return value && value->kind == VALUE_LIST ? value : NULL;
}

bool object_sink_take(const struct object_sink *sink, const struct value *object,
                      const struct value *list, GError **error)
{
    const struct value *items = object->kind == VALUE_MAP ? value_find(object, "items") : NULL;
    const struct value *series = if_list(value_path(object, "data result"));

    if (items && items->kind == VALUE_NULL) /* That is how Go writes an empty list. */
        return check_list_is_whole(object, error);
    if (!list && object->kind == VALUE_NULL)
        return true;
    items = series ? series : if_list(items ? items : object);
    if (!items)
        return sink->take(sink->data, object, list, error);
    if (!(series ? check_response_is_whole : check_list_is_whole)(object, error))
        return false;
    FOR_EACH_CHILD(item, items)
        if (!object_sink_take(sink, item, object, error))
            return false;
    return true;
}

#define MAX_VALUES_FROM_ALIASES 500000
#define KEYS_WORTH_A_TABLE 32

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct stream *stream; /* NULL when reading text. */
    size_t offset;
    size_t bytes_since_event;
    size_t event_line;
    struct location origin;
    bool in_block; /* The text starts on the line after `origin`. */
    struct arena *arena;
    size_t bytes_before; /* What the arena held of other things. */
    GHashTable *anchors;
    size_t values_from_aliases;
    GError *stream_error;
    const struct object_sink *sink; /* NULL unless objects are streamed. */
};

static int supply_bytes(void *data, unsigned char *buffer, size_t size, size_t *supplied)
{
    struct reader *reader = data;
    struct stream *stream = reader->stream;

    if (reader->offset == stream->size) {
        reader->offset = 0;
        if (!stream_next(stream, &reader->stream_error))
            return 0;
    }
    if (!value_check_length(reader->bytes_since_event,
                            (struct location){stream->path, reader->event_line + 1},
                            &reader->stream_error))
        return 0;
    *supplied = MIN(size, stream->size - reader->offset);
    reader->bytes_since_event += *supplied;
    memcpy(buffer, stream->data + reader->offset, *supplied);
    reader->offset += *supplied;
    return 1;
}

/* The parser reads `text`, or if that is NULL the reader's stream. */
static void start_parser(struct reader *reader, const char *text)
{
    if (!yaml_parser_initialize(&reader->parser))
        g_error("out of memory");
    if (text)
        yaml_parser_set_input_string(&reader->parser, (const unsigned char *)text, strlen(text));
    else
        yaml_parser_set_input(&reader->parser, supply_bytes, reader);
    reader->anchors = g_hash_table_new(g_str_hash, g_str_equal);
    reader->bytes_before = arena_size(reader->arena);
}

static void stop_parser(struct reader *reader)
{
    g_hash_table_unref(reader->anchors);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

static struct location locate(const struct reader *reader, yaml_mark_t mark)
{
    return reader->stream || reader->in_block
               ? (struct location){reader->origin.path, reader->origin.line + mark.line + 1}
               : reader->origin;
}

static struct location here(const struct reader *reader)
{
    return locate(reader, reader->event.start_mark);
}

static bool advance(struct reader *reader, GError **error)
{
    const yaml_parser_t *parser = &reader->parser;

    reader->bytes_since_event = 0;
    reader->event_line = reader->event.end_mark.line;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR)
        g_error("out of memory"); /* As GLib's own allocators do. */
    if (reader->stream_error) {
        g_propagate_error(error, g_steal_pointer(&reader->stream_error));
        return false;
    }
    if (parser->error == YAML_READER_ERROR)
        return INPUT_FAIL(error, reader->origin, "%s at byte %zu; save the file as UTF-8 text",
                          parser->problem, parser->problem_offset);
    if (!parser->context)
        return INPUT_FAIL(error, locate(reader, parser->problem_mark), "not valid YAML: %s",
                          parser->problem);
    return INPUT_FAIL(
        error, locate(reader, parser->problem_mark), "not valid YAML: %s %s from line %zu%s",
        parser->problem, parser->context, parser->context_mark.line + 1,
        strstr(parser->problem, "cannot start") ? "; indent with spaces, not tabs" : "");
}

static struct value *copy_value(struct reader *reader, const struct value *original,
                                const char *name, unsigned depth, GError **error)
{
    if (++reader->values_from_aliases > MAX_VALUES_FROM_ALIASES || depth > VALUE_MAX_DEPTH) {
        input_set_error(error, here(reader), "aliases expand past the limit of %s or %d levels",
                        COUNTED(MAX_VALUES_FROM_ALIASES, "value"), VALUE_MAX_DEPTH);
        return NULL;
    }

    struct value *copy = value_create(reader->arena, original->kind, name, original->at);

    copy->text = original->text;
    FOR_EACH_CHILD(child, original) {
        struct value *part = copy_value(
            reader, child, original->kind == VALUE_MAP ? child->name : name, depth + 1, error);

        if (!part)
            return NULL;
        value_append(copy, part);
    }
    return copy;
}

static bool merge_into(struct value *map, struct value *source, GHashTable *keys, GError **error)
{
    if (source->kind != VALUE_LIST && !value_expect(source, VALUE_MAP, error))
        return false;
    for (struct value *child = source->first, *next = NULL; child; child = next) {
        next = child->next;
        if (source->kind == VALUE_LIST && !merge_into(map, child, keys, error))
            return false;
        if (source->kind == VALUE_MAP && g_hash_table_add(keys, (gpointer)child->name))
            value_append(map, child);
    }
    return true;
}

/* Refuse repeated keys, then let "<<" supply the keys that the map lacks. */
static bool finish_map(struct reader *reader, struct value *map, const struct value *merged,
                       GError **error)
{
    g_autoptr(GHashTable) keys = merged->count || map->count > KEYS_WORTH_A_TABLE
                                     ? g_hash_table_new(g_str_hash, g_str_equal)
                                     : NULL;

    FOR_EACH_CHILD(child, map)
        if (keys ? !g_hash_table_add(keys, (gpointer)child->name)
                 : value_find(map, child->name) != child)
            return INPUT_FAIL(error, child->at, "the key \"%s\" appears twice; keep one",
                              SHOWN(child->name));
    if (!merged->count)
        return true;

    /* Merging takes its source apart, and an anchor may still point there. */
    struct value *source = copy_value(reader, merged, "<<", 0, error);

    return source && merge_into(map, source, keys, error);
}

static struct value *read_value(struct reader *reader, const char *name, unsigned depth,
                                GError **error);

/* Each item is dropped once it has been used, unless an anchor may point into it. */
static bool stream_items(struct reader *reader, const struct value *list, GError **error)
{
    g_autoptr(Arena) scratch = arena_create();
    struct arena *lasting = reader->arena;
    bool read = true;

    while (read && (read = advance(reader, error)) &&
           reader->event.type != YAML_SEQUENCE_END_EVENT) {
        reader->arena = scratch;

        struct value *item = read_value(reader, "an item", 1, error);

        read = item && object_sink_take(reader->sink, item, list, error);
        if (!g_hash_table_size(reader->anchors))
            arena_empty(scratch);
    }
    g_hash_table_remove_all(reader->anchors);
    reader->arena = lasting;
    return read;
}

static bool read_map(struct reader *reader, struct value *map, unsigned depth, GError **error)
{
    struct value merged = {.kind = VALUE_LIST};

    while (advance(reader, error)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return finish_map(reader, map, &merged, error);

        struct value *key = read_value(reader, "a key", depth + 1, error);

        if (!key || !value_expect(key, VALUE_TEXT, error) || !advance(reader, error))
            return false;

        if (reader->sink && depth == 0 && strcmp(key->text, "items") == 0 &&
            reader->event.type == YAML_SEQUENCE_START_EVENT) {
            value_append(map, value_create(reader->arena, VALUE_LIST, key->text, key->at));
            if (!stream_items(reader, map, error))
                return false;
            continue;
        }

        struct value *child = read_value(reader, key->text, depth + 1, error);

        if (!child)
            return false;
        child->at = key->at;
        value_append(strcmp(key->text, "<<") == 0 ? &merged : map, child);
    }
    return false;
}

static bool read_list(struct reader *reader, struct value *list, unsigned depth, GError **error)
{
    while (advance(reader, error)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;

        struct value *child = read_value(reader, list->name, depth + 1, error);

        if (!child)
            return false;
        value_append(list, child);
    }
    return false;
}

static struct value *read_alias(struct reader *reader, const char *name, unsigned depth,
                                GError **error)
{
    const char *anchor = (const char *)reader->event.data.alias.anchor;
    const struct value *original = g_hash_table_lookup(reader->anchors, anchor);

    if (original)
        return copy_value(reader, original, name, depth, error);
    input_set_error(error, here(reader), "the alias *%s has no complete anchor &%s before it",
                    SHOWN(anchor), SHOWN(anchor));
    return NULL;
}

static struct value *read_value(struct reader *reader, const char *name, unsigned depth,
                                GError **error)
{
    const yaml_event_t *event = &reader->event;
    struct value *value = value_create(reader->arena, VALUE_NULL, name, here(reader));
    const char *anchor = NULL;
    bool read = true;

    if (depth > VALUE_MAX_DEPTH) {
        input_set_error(error, value->at, "nested deeper than the limit of %d levels",
                        VALUE_MAX_DEPTH);
        return NULL;
    }
    if (!value_check_tree_size(arena_size(reader->arena) - reader->bytes_before, value->at, error))
        return NULL;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, name, depth, error);
    if (event->type == YAML_SCALAR_EVENT) {
        const char *text = (const char *)event->data.scalar.value;

        anchor = arena_text(reader->arena, (const char *)event->data.scalar.anchor);
        if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
            !g_strv_contains(KEYS("", "~", "null", "Null", "NULL"), text)) {
            value->kind = VALUE_TEXT;
            value->text = arena_text(reader->arena, text);
        }
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = arena_text(reader->arena, (const char *)event->data.sequence_start.anchor);
        value->kind = VALUE_LIST;
        read = reader->sink && depth == 0 ? stream_items(reader, value, error)
                                          : read_list(reader, value, depth, error);
    } else {
        anchor = arena_text(reader->arena, (const char *)event->data.mapping_start.anchor);
        value->kind = VALUE_MAP;
        read = read_map(reader, value, depth, error);
    }
    if (anchor)
        g_hash_table_insert(reader->anchors, (gpointer)anchor, value);
    return read ? value : NULL;
}

static struct value *read_only_document(struct reader *reader, const char *name, GError **error)
{
    struct value *root = value_create(reader->arena, VALUE_NULL, name, here(reader));

    while (advance(reader, error)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        struct value *document = advance(reader, error) ? read_value(reader, name, 0, error) : NULL;

        if (!document)
            return NULL;
        if (document->kind != VALUE_NULL && root->kind != VALUE_NULL) {
            input_set_error(error, document->at,
                            "a second YAML document starts here; expected only one");
            return NULL;
        }
        if (document->kind != VALUE_NULL)
            root = document;
    }
    return NULL;
}

static struct value *parse(struct reader reader, const char *text, const char *name, GError **error)
{
    start_parser(&reader, text);

    struct value *root = read_only_document(&reader, name, error);

    stop_parser(&reader);
    return root;
}

struct value *document_read(struct stream *stream, const char *name, struct arena *arena,
                            GError **error)
{
    struct location origin = {arena_text(arena, stream->path), 0};

    return parse((struct reader){.stream = stream, .origin = origin, .arena = arena}, NULL, name,
                 error);
}

struct value *document_from_text(const char *text, const char *name, struct location at,
                                 struct arena *arena, GError **error)
{
    return parse((struct reader){.origin = at, .arena = arena}, text, name, error);
}

struct value *document_from_block(const char *text, const char *name, struct location at,
                                  struct arena *arena, GError **error)
{
    return parse((struct reader){.origin = at, .in_block = true, .arena = arena}, text, name,
                 error);
}

bool document_stream_objects(struct stream *stream, const struct object_sink *sink, GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    struct reader reader = {.stream = stream,
                            .origin = {stream->path, 0},
                            .arena = arena,

                            .sink = sink};
    bool read = true;

    start_parser(&reader, NULL);
    while (read && (read = advance(&reader, error)) && reader.event.type != YAML_STREAM_END_EVENT) {
        if (reader.event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        struct value *document =
            advance(&reader, error) ? read_value(&reader, "an object", 0, error) : NULL;

        read = document && object_sink_take(sink, document, NULL, error);
        g_hash_table_remove_all(reader.anchors);
        arena_empty(arena);
    }
    stop_parser(&reader);
    return read;
}
