/* The objects of YAML and JSON files, packed, so that they can be given to a sink again without
 * parsing. A plan needs that: what Kubernetes objects mean depends on the nodes, so it reads them
 * anew for each cluster. */
#ifndef TRACES_INPUT_KEPT_OBJECTS_H
#define TRACES_INPUT_KEPT_OBJECTS_H

#include "traces/input/document.h"

/* A file that would take them past `most_bytes` is not kept. */
struct kept_objects *kept_objects_create(struct arena *arena, size_t most_bytes);

/* As objects_read(). Of the list around an object, only the scalars are kept. Several threads may
 * call this at once, unless one of them `may_keep` a new file. */
bool kept_objects_read(struct kept_objects *kept, bool may_keep, struct stream *stream,
                       const struct object_sink *sink, GError **error);

#endif
