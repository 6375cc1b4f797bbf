/* The dates of a history, which has several to a row and so must settle each as it is read. */
#ifndef TRACES_PODS_RECORDED_DATE_H
#define TRACES_PODS_RECORDED_DATE_H

#include "traces/input/timestamp.h"
#include "traces/pods/trace.h"

/* As timestamp_parse(), but a date without a zone gets the trace's, if that has one. `earliest_ms`
 * is as for time_zone_to_utc_ms(). */
bool recorded_date_parse(struct trace *trace, const char *text, int64_t earliest_ms,
                         struct timestamp *date);

/* Choose between the two readings of `date`, which is the field's. The first date that has only one
 * reading settles the order for those after it. */
bool recorded_date_choose(struct trace *trace, struct field field, struct timestamp date,
                          int64_t *ms, GError **error);

/* The ways in which public traces leave a cell without a value. */
bool is_unrecorded(const char *text);

/* Read a date, or NOT_RECORDED, and note in the trace that it has dates and whether of a zone. */
bool recorded_date_read(struct trace *trace, struct field field, int64_t earliest_ms, int64_t *ms,
                        GError **error);

/* The same for a cell of seconds, which leaves the trace as it is. */
bool recorded_seconds_read(struct table *table, unsigned column, int64_t *ms, GError **error);

/* For a file in which only some dates have a zone. */
bool refuse_mixed_zones(struct trace *trace, struct location at, GError **error);

#endif
