#include "traces/input/objects.h"

#include "traces/input/document.h"

static bool starts_with(const struct stream *stream, const char *pattern)
{
    return g_regex_match_simple(pattern, stream->data, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static bool is_json(const struct stream *stream)
{
    return starts_with(stream, "\\A\\s*(\\[\\s*)?\\{\\s*\"");
}

bool stream_holds_objects(const struct stream *stream)
{
    return is_json(stream) || starts_with(stream, "^(- )?[ {]*(apiVersion|kind|items):");
}

bool objects_read(struct stream *stream, const struct object_sink *sink, GError **error)
{
    return (is_json(stream) ? json_stream_objects : document_stream_objects)(stream, sink, error);
}

bool object_sink_take_document(const struct object_sink *sink, const struct value *document,
                               GError **error)
{
    if (document->kind == VALUE_NULL || value_get(document, "items") ||
        value_path(document, "data result"))
        return true;
    if (document->kind != VALUE_LIST)
        return sink->take(sink->data, document, NULL, error);
    FOR_EACH_CHILD(item, document)
        if (!sink->take(sink->data, item, NULL, error))
            return false;
    return true;
}
