/* The text of `kubectl describe node`, turned back into Node objects. */
#ifndef TRACES_KUBE_NODES_DESCRIPTION_H
#define TRACES_KUBE_NODES_DESCRIPTION_H

#include "traces/input/document.h"

bool stream_describes_nodes(const struct stream *stream); /* Judged by its first chunk. */

bool node_descriptions_read(struct stream *stream, const struct object_sink *sink, GError **error);

#endif
