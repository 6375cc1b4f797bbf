/* Reads YAML or JSON of any size one object at a time: documents one after another, the `items` of
 * a Kubernetes List, the `result` of a Prometheus query, or the entries of a plain list. A list or
 * result that says that it is incomplete is refused. */
#ifndef TRACES_INPUT_OBJECTS_H
#define TRACES_INPUT_OBJECTS_H

#include <yajl/yajl_common.h>

#include "traces/input/stream.h"
#include "traces/input/value.h"

struct object_sink {
    /* `list` is what has been read of the document around an item, or NULL. Both last for the call.
     */
    bool (*take)(void *data, const struct value *object, const struct value *list, GError **error);
    void *data;
};

/* Judged by the stream's first chunk. What is neither YAML nor JSON is taken for a table. */
bool stream_holds_objects(const struct stream *stream);

bool objects_read(struct stream *stream, const struct object_sink *sink, GError **error);

/* For the two parsers: pass on a finished document or item. Of a list, that is the items which
 * have not been streamed. */
bool object_sink_take(const struct object_sink *sink, const struct value *object,
                      const struct value *list, GError **error);
bool json_stream_objects(struct stream *stream, const struct object_sink *sink, GError **error);

/* GLib's allocator, for yajl, which does not check for a failure. */
extern yajl_alloc_funcs json_allocator;

#endif
