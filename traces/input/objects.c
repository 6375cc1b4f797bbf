/* JSON has a parser of its own: libyaml is slower, and refuses some of what kubectl writes. */
#include "traces/input/objects.h"

#include <string.h>
#include <yajl/yajl_parse.h>

struct reader {
    const struct object_sink *sink; /* NULL to keep the one document whole, as `root`. */
    const struct value *root;
    struct stream *stream;
    yajl_handle parser;
    size_t counted; /* Bytes of the chunk whose line breaks are in `line`. */
    size_t line;
    size_t bytes_since_value; /* In whole chunks. */
    struct arena *document_arena;
    struct arena *item_arena;
    struct value *open[VALUE_MAX_DEPTH];
    size_t depth;
    size_t item_depth; /* That of the items being streamed, or 0. */
    const char *key;
    GError *error;
};

static void *allocate(void *context G_GNUC_UNUSED, size_t size)
{
    return g_malloc(size);
}

static void *reallocate(void *context G_GNUC_UNUSED, void *memory, size_t size)
{
    return g_realloc(memory, size);
}

static void release(void *context G_GNUC_UNUSED, void *memory)
{
    g_free(memory);
}

yajl_alloc_funcs json_allocator = {allocate, reallocate, release, NULL};

static struct location locate(struct reader *reader, size_t offset)
{
    const char *end = reader->stream->data + offset;

    for (const char *at = reader->stream->data + reader->counted;
         at < end && (at = memchr(at, '\n', (size_t)(end - at))); at++)
        reader->line++;
    reader->counted = MAX(reader->counted, offset);
    return (struct location){reader->stream->path, reader->line};
}

static struct location here(struct reader *reader)
{
    return locate(reader, MIN(yajl_get_bytes_consumed(reader->parser), reader->stream->size));
}

static struct arena *current_arena(const struct reader *reader)
{
    return reader->item_depth ? reader->item_arena : reader->document_arena;
}

static struct value *begin_value(struct reader *reader, enum value_kind kind)
{
    struct value *parent = reader->depth ? reader->open[reader->depth - 1] : NULL;
    bool is_item = reader->depth == reader->item_depth;
    const char *name = !parent || is_item          ? "an object"
                       : parent->kind == VALUE_MAP ? reader->key
                                                   : parent->name;
    struct value *value = value_create(current_arena(reader), kind, name, here(reader));

    reader->bytes_since_value = 0;
    if (parent && !is_item)
        value_append(parent, value);
    return value;
}

static int end_value(struct reader *reader, const struct value *value)
{
    if (!reader->sink) {
        reader->root = value;
    } else if (reader->depth == 0) {
        object_sink_take(reader->sink, value, NULL, &reader->error);
        arena_empty(reader->document_arena);
    } else if (reader->depth == reader->item_depth) {
        object_sink_take(reader->sink, value, reader->open[0], &reader->error);
        arena_empty(reader->item_arena);
    }
    return !reader->error;
}

static int on_null(void *reader)
{
    return end_value(reader, begin_value(reader, VALUE_NULL));
}

static int add_scalar(struct reader *reader, const char *text, size_t length, bool is_literal)
{
    struct value *value = begin_value(reader, VALUE_TEXT);

    value->text = arena_text_of(current_arena(reader), text, length);
    value->is_literal = is_literal;
    return end_value(reader, value);
}

static int on_literal(void *reader, const char *text, size_t length)
{
    return add_scalar(reader, text, length, true);
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return add_scalar(reader, (const char *)text, length, false);
}

static int on_boolean(void *reader, int truth)
{
    return on_literal(reader, truth ? "true" : "false", truth ? strlen("true") : strlen("false"));
}

static int on_key(void *data, const unsigned char *text, size_t length)
{
    struct reader *reader = data;

    reader->key = arena_text_of(current_arena(reader), text, length);
    return true;
}

static int open_container(struct reader *reader, enum value_kind kind)
{
    if (reader->depth == VALUE_MAX_DEPTH)
        return INPUT_FAIL(&reader->error, here(reader), "nested deeper than the limit of %d levels",
                          VALUE_MAX_DEPTH);

    struct value *value = begin_value(reader, kind);

    reader->open[reader->depth++] = value;
    if (kind == VALUE_LIST && reader->sink && !reader->item_depth &&
        (reader->depth == 1 || (reader->depth == 2 && strcmp(value->name, "items") == 0) ||
         (reader->depth == 3 && strcmp(value->name, "result") == 0 &&
          strcmp(reader->open[1]->name, "data") == 0)))
        reader->item_depth = reader->depth;
    return true;
}

static int on_map(void *reader)
{
    return open_container(reader, VALUE_MAP);
}

static int on_list(void *reader)
{
    return open_container(reader, VALUE_LIST);
}

static int on_close(void *data)
{
    struct reader *reader = data;

    if (reader->depth == reader->item_depth)
        reader->item_depth = 0;
    return end_value(reader, reader->open[--reader->depth]);
}

static void check_status(struct reader *reader, yajl_status status)
{
    if (status != yajl_status_error)
        return;

    unsigned char *problem = yajl_get_error(reader->parser, 0, NULL, 0);

    input_set_error(&reader->error, here(reader), "not valid JSON: %s%s",
                    g_strchomp((char *)problem),
                    reader->stream->size ? "" : "; is the file cut short?");
    yajl_free_error(reader->parser, problem);
}

static const yajl_callbacks callbacks = {on_null,    on_boolean, NULL,    NULL,
                                         on_literal, on_string,  on_map,  on_key,
                                         on_close,   on_list,    on_close};

bool json_stream_objects(struct stream *stream, const struct object_sink *sink, GError **error)
{
    g_autoptr(Arena) document_arena = arena_create();
    g_autoptr(Arena) item_arena = arena_create();
    struct reader reader = {.sink = sink,
                            .stream = stream,
                            .line = 1,
                            .document_arena = document_arena,
                            .item_arena = item_arena};

    reader.parser = yajl_alloc(&callbacks, &json_allocator, &reader);
    yajl_config(reader.parser, yajl_allow_multiple_values, 1);
    yajl_config(reader.parser, yajl_dont_validate_strings, 1);
    while (stream->size && !reader.error) {
        check_status(&reader,
                     yajl_parse(reader.parser, (const unsigned char *)stream->data, stream->size));
        struct location at = locate(&reader, stream->size);

        reader.counted = 0;
        reader.bytes_since_value += stream->size;
        if (!reader.error && value_check_length(reader.bytes_since_value, at, &reader.error) &&
            value_check_tree_size(arena_size(document_arena) + arena_size(item_arena), at,
                                  &reader.error))
            stream_next(stream, &reader.error);
    }
    if (!reader.error)
        check_status(&reader, yajl_complete_parse(reader.parser));
    yajl_free(reader.parser);
    if (reader.error)
        g_propagate_error(error, reader.error);
    return !reader.error;
}

const struct value *json_from_text(const char *text, size_t size, const char *name,
                                   struct arena *arena, GError **error)
{
    struct stream chunk = {.path = name};
    struct reader reader = {.stream = &chunk, .line = 1, .document_arena = arena};
    size_t size_before = arena_size(arena);

    reader.parser = yajl_alloc(&callbacks, &json_allocator, &reader);
    for (size_t at = 0; at < size && !reader.error; at += chunk.size) {
        chunk.data = (char *)text + at;
        chunk.size = MIN(size - at, STREAM_CHUNK_BYTES);
        check_status(&reader,
                     yajl_parse(reader.parser, (const unsigned char *)chunk.data, chunk.size));

        struct location end = locate(&reader, chunk.size);

        reader.counted = 0;
        reader.bytes_since_value += chunk.size;
        if (!reader.error && value_check_length(reader.bytes_since_value, end, &reader.error))
            value_check_tree_size(arena_size(arena) - size_before, end, &reader.error);
    }
    chunk = (struct stream){.path = name, .data = ""};
    if (!reader.error)
        check_status(&reader, yajl_complete_parse(reader.parser));
    yajl_free(reader.parser);
    if (reader.error)
        g_propagate_error(error, reader.error);
    return reader.error ? NULL : reader.root;
}

#define JSON_START "\\s*(\\[\\s*)?\\{\\s*\""

static bool starts_with(const struct stream *stream, const char *pattern)
{
    return g_regex_match_simple(pattern, stream->data, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* JSON objects with "---" between them are a stream of YAML. */
static bool is_json(const struct stream *stream)
{
    return starts_with(stream, "\\A" JSON_START) && !starts_with(stream, "^---");
}

bool stream_holds_objects(const struct stream *stream)
{
    return starts_with(stream, "\\A(\\s*+(---|#.*+))*+" JSON_START) ||
           starts_with(stream, "^(-|---)?[ {]*[\"']?(apiVersion|kind|items)[\"']?:");
}

bool objects_read(struct stream *stream, const struct object_sink *sink, GError **error)
{
    return (is_json(stream) ? json_stream_objects : document_stream_objects)(stream, sink, error);
}
