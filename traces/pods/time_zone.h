/* A workload entry's `timezone`: the zone of those of its file's dates that name none. */
#ifndef TRACES_PODS_TIME_ZONE_H
#define TRACES_PODS_TIME_ZONE_H

#include "traces/input/value.h"

#define TIME_ZONE_ADVICE "give the workload entry its zone, such as \"timezone: Europe/Berlin\""

/* `*zone` is a new reference, or stays as it is if the entry has no such key. */
bool time_zone_read(const struct value *entry, GTimeZone **zone, GError **error);

/* The instant at which the zone's clocks showed `local_ms`. When clocks go back they show a time
 * twice; the first is meant, unless it lies before `earliest_ms`. */
int64_t time_zone_to_utc_ms(GTimeZone *zone, int64_t local_ms, int64_t earliest_ms);

/* Do its clocks differ from UTC by another amount at one instant than at the other? */
bool time_zone_changes(GTimeZone *zone, int64_t from_ms, int64_t to_ms);

#endif
