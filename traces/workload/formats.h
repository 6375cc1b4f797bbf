/* Reads a workload's file in any supported format, which it recognises by the first lines. */
#ifndef TRACES_WORKLOAD_FORMATS_H
#define TRACES_WORKLOAD_FORMATS_H

#include "traces/history/trace.h"

/* Append the file's pods, in the file's order. */
bool trace_read(struct stream *stream, struct trace *trace, GError **error);

#endif
