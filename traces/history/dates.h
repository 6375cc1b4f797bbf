/* The dates of a history, and the entry's `timezone` for those that name none. A row has several
 * dates, so the order of day and month is settled as each is read. */
#ifndef TRACES_HISTORY_DATES_H
#define TRACES_HISTORY_DATES_H

#include "traces/history/trace.h"
#include "traces/input/timestamp.h"

#define TIME_ZONE_ADVICE "give the workload entry its zone, such as \"timezone: Europe/Berlin\""

/* `*zone` is a new reference, or stays as it is if the entry has no such key. */
bool time_zone_read(const struct value *entry, GTimeZone **zone, GError **error);

/* The instant at which the zone's clocks showed `local_ms`. When clocks go back they show a time
 * twice; the first is meant, unless it lies before `earliest_ms`. */
int64_t time_zone_to_utc_ms(GTimeZone *zone, int64_t local_ms, int64_t earliest_ms);

/* Do its clocks differ from UTC by another amount at one instant than at the other? */
bool time_zone_changes(GTimeZone *zone, int64_t from_ms, int64_t to_ms);

/* As timestamp_parse(), but a date without a zone gets the trace's, if that has one. `earliest_ms`
 * is as for time_zone_to_utc_ms(). */
bool recorded_date_parse(struct trace *trace, const char *text, int64_t earliest_ms,
                         struct timestamp *date);

/* Choose between the two readings of `date`, which is the field's. The first date that has only one
 * reading settles the order for those after it. */
bool recorded_date_choose(struct trace *trace, struct field field, struct timestamp date,
                          int64_t *ms, GError **error);

/* Is this one of the ways in which public traces leave a cell without a value, such as "NaN"? */
bool is_unrecorded(const char *text);

/* Read a date, or NOT_RECORDED, and note in the trace that it has dates and whether of a zone. */
bool recorded_date_read(struct trace *trace, struct field field, int64_t earliest_ms, int64_t *ms,
                        GError **error);

/* The same for a cell of seconds, which leaves the trace as it is. */
bool recorded_seconds_read(struct table *table, unsigned column, int64_t *ms, GError **error);

/* For a file in which only some dates have a zone. */
bool refuse_mixed_zones(struct trace *trace, struct location at, GError **error);

#endif
