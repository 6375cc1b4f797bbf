/* Reads YAML or JSON of any size one object at a time: documents one after another, the `items` of
 * a Kubernetes List, the `result` of a Prometheus query, or the entries of a plain list. A list or
 * result that says that it is incomplete is refused. */
#ifndef TRACES_INPUT_OBJECTS_H
#define TRACES_INPUT_OBJECTS_H

#include <yajl/yajl_common.h>

#include "traces/input/document.h"

/* Judged by the stream's first chunk. What is neither YAML nor JSON is taken for a table. */
bool stream_holds_objects(const struct stream *stream);

bool objects_read(struct stream *stream, const struct object_sink *sink, GError **error);

/* The same for a stream that must be JSON. */
bool json_stream_objects(struct stream *stream, const struct object_sink *sink, GError **error);

/* One JSON document from memory, as a whole tree. Messages call it `name`, which must outlive it.
 */
const struct value *json_from_text(const char *text, size_t size, const char *name,
                                   struct arena *arena, GError **error);

/* GLib's allocator, for yajl, which does not check for a failure. */
extern yajl_alloc_funcs json_allocator;

#endif
