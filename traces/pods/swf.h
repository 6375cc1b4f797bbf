/* The Standard Workload Format of the Parallel Workloads Archive. A processor is a CPU. */
#ifndef TRACES_PODS_SWF_H
#define TRACES_PODS_SWF_H

#include "traces/pods/trace.h"

/* Judged by the stream's first chunk. */
bool swf_is(const struct stream *stream);

bool swf_read(struct stream *stream, struct trace *trace, GError **error);

#endif
