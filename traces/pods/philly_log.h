/* cluster_job_log of Microsoft's Philly traces: a JSON list of jobs, each with its attempts. */
#ifndef TRACES_PODS_PHILLY_LOG_H
#define TRACES_PODS_PHILLY_LOG_H

#include "traces/pods/trace.h"

/* Judged by the stream's first chunk. */
bool philly_log_is(const struct stream *stream);

bool philly_log_read(struct stream *stream, struct trace *trace, GError **error);

#endif
