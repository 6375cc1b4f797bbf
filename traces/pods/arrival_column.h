/* A trace's column of arrivals: all times or all dates. Whether 03/04/2026 is in March or April is
 * settled at the end, by the dates that have only one reading. */
#ifndef TRACES_PODS_ARRIVAL_COLUMN_H
#define TRACES_PODS_ARRIVAL_COLUMN_H

#include "traces/pods/trace.h"

/* Start zeroed. Lines are 0 until such a row has been seen. */
struct arrival_column {
    size_t time_line;
    size_t zoned_line;
    size_t zoneless_line;
    bool has_unit; /* Some time is no bare number. */
    size_t day_first_line;
    size_t month_first_line;
    struct location first_doubt;
    struct phrase doubtful_text;
    GArray *doubts;
};

/* The arrival of the pod that the trace is about to add. */
bool arrival_column_read(struct arrival_column *arrivals, struct table *table, unsigned column,
                         struct trace *trace, int64_t *ms, GError **error);

/* Call after the last row, also if `read` is false; returns whether all is well. */
bool arrival_column_finish(struct arrival_column *arrivals, bool read, struct table *table,
                           struct trace *trace, GError **error);

#endif
