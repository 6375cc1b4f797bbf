/* A trace's column of arrivals: all times or all dates. Whether 03/04/2026 is in March or April is
 * settled at the end, by the dates that have only one reading. */
#ifndef TRACES_HISTORY_ARRIVALS_H
#define TRACES_HISTORY_ARRIVALS_H

#include "traces/history/trace.h"

/* Would the arrivals of these pods, written as bare seconds, be taken for dates? */
bool arrivals_look_like_dates(const GArray *pods);

/* For a trace whose arrivals are all bare numbers, which may stand for dates. Unix times make the
 * trace dated. A spreadsheet's day numbers and dates without dashes are refused, unless the entry's
 * `dates` says what the numbers are. */
bool arrivals_interpret_numbers(struct trace *trace, struct location at, GError **error);

/* Start zeroed. Lines are 0 until such a row has been seen. */
struct arrival_column {
    size_t time_line;
    size_t zoned_line;
    size_t zoneless_line;
    bool has_unit; /* Some time is no bare number. */
    size_t day_first_line;
    size_t month_first_line;
    struct location first_ambiguous_at;
    struct phrase first_ambiguous_text;
    GArray *doubts;
};

/* The arrival of the pod that the trace is about to add. */
bool arrival_column_read(struct arrival_column *arrivals, struct table *table, unsigned column,
                         struct trace *trace, int64_t *ms, GError **error);

/* Call this after the last row, with `read` false if reading failed. It settles the order of day
 * and month, and returns false if either step failed. */
bool arrival_column_finish(struct arrival_column *arrivals, bool read, struct table *table,
                           struct trace *trace, GError **error);

#endif
