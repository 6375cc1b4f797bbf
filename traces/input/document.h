/* Reads YAML into a tree of values, with anchors expanded and merge keys merged. */
#ifndef TRACES_INPUT_DOCUMENT_H
#define TRACES_INPUT_DOCUMENT_H

#include "traces/input/stream.h"
#include "traces/input/value.h"

struct object_sink {
    /* `list` is the document around an item as read so far, or NULL. Both last for the call. */
    bool (*take)(void *data, const struct value *object, const struct value *list, GError **error);
    void *data;
};

/* A parser calls this with each finished document or item. If that is a list, the sink gets the
 * items that the parser has not delivered already. */
bool object_sink_take(const struct object_sink *sink, const struct value *object,
                      const struct value *list, GError **error);

/* The one document of a stream, which is called `name` in messages. */
struct value *document_read(struct stream *stream, const char *name, struct arena *arena,
                            GError **error);

/* The same from text. Messages give `at` as the place of every value in it. */
struct value *document_from_text(const char *text, const char *name, struct location at,
                                 struct arena *arena, GError **error);

/* The same from a block of text that starts on the line after `at`, as in a ConfigMap. */
struct value *document_from_block(const char *text, const char *name, struct location at,
                                  struct arena *arena, GError **error);

/* The YAML half of objects_read(). */
bool document_stream_objects(struct stream *stream, const struct object_sink *sink, GError **error);

#endif
