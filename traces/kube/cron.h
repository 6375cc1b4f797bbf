/* When a CronJob starts its Jobs. A replay begins at midnight on Monday, 1 January. */
#ifndef TRACES_KUBE_CRON_H
#define TRACES_KUBE_CRON_H

#include "traces/input/field.h"

#define CRON_LIMIT_MS (INT64_C(3660) * 24 * 60 * 60 * 1000) /* Ten years. */

/* Append to an array of int64_t the times of a schedule from `from_ms` until before `until_ms`. */
bool cron_times(struct field schedule, int64_t from_ms, int64_t until_ms, GArray *times_ms,
                GError **error);

#endif
