/* When a CronJob starts its Jobs. A replay begins at midnight on Monday, 1 January. */
#ifndef TRACES_KUBE_MANIFESTS_CRON_H
#define TRACES_KUBE_MANIFESTS_CRON_H

#include "traces/input/field.h"
#include "traces/input/timestamp.h"

#define CRON_LIMIT_MS (3660 * DAY_MS) /* Ten years. */

/* Append to an array of int64_t the times of a schedule from `from_ms` until before `until_ms`. */
bool cron_times(struct field schedule, int64_t from_ms, int64_t until_ms, GArray *times_ms,
                GError **error);

#endif
