/* Where a parser of YAML or JSON delivers each object that it has read. */
#ifndef TRACES_INPUT_OBJECT_SINK_H
#define TRACES_INPUT_OBJECT_SINK_H

#include "traces/input/value.h"

struct object_sink {
    /* `list` is what has been read of the document around an item, or NULL. Both last for the call.
     */
    bool (*take)(void *data, const struct value *object, const struct value *list, GError **error);
    void *data;
};

/* For the two parsers: pass on a finished document or item. Of a list, that is the items which
 * have not been streamed. */
bool object_sink_take(const struct object_sink *sink, const struct value *object,
                      const struct value *list, GError **error);

#endif
