/* Reads YAML into a tree of values, with anchors expanded and merge keys merged. */
#ifndef TRACES_INPUT_DOCUMENT_H
#define TRACES_INPUT_DOCUMENT_H

#include "traces/input/object_sink.h"
#include "traces/input/stream.h"

/* The one document of a stream, which is called `name` in messages. */
struct value *document_read(struct stream *stream, const char *name, struct arena *arena,
                            GError **error);

/* The same from text. Every value in it is said to be at `at`. */
struct value *document_from_text(const char *text, const char *name, struct location at,
                                 struct arena *arena, GError **error);

/* The same from a block of text that starts on the line after `at`, as in a ConfigMap. */
struct value *document_from_block(const char *text, const char *name, struct location at,
                                  struct arena *arena, GError **error);

/* The YAML half of objects_read(). */
bool document_stream_objects(struct stream *stream, const struct object_sink *sink, GError **error);

#endif
