/* Reads a workload and writes it back as a native trace, which makes it easy to compare. */
#ifndef TRACES_TESTS_CONVERTING_H
#define TRACES_TESTS_CONVERTING_H

#include "traces/tests/files.h"

#define NATIVE_HEADER "name,arrival,duration,resource,count,cpu,memory,priority,gang\n"
#define LIFECYCLE_HEADER                                                                           \
    "name,arrival,duration,resource,count,cpu,memory,priority,gang,recreated_by,active_deadline,"  \
    "pending_timeout,split_job\n"

/* The trace followed by any warnings, or else the error. `entries` is a scenario's `workload`. */
char *convert_entries(const char *entries);

/* The same for the text of one file, which is called t.csv. */
char *convert_trace(const char *text);

/* The same for a history, with its account and first recorded waits after the trace. */
char *convert_history(const char *path);

#endif
