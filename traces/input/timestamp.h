/* Dates and times of day, in the spellings that logs and spreadsheets use. */
#ifndef TRACES_INPUT_TIMESTAMP_H
#define TRACES_INPUT_TIMESTAMP_H

#include <stdbool.h>
#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

#define NO_TIMESTAMP INT64_MIN

/* Milliseconds since 1970 in UTC. The two readings differ only for a date like 03/04/2026, and one
 * of them is NO_TIMESTAMP for a date like 25/12/2026. */
struct timestamp {
    int64_t day_first_ms;
    int64_t month_first_ms;
    int zone_minutes; /* East of UTC. */
    bool has_zone;    /* If not, UTC was assumed. */
};

bool timestamp_parse(const char *text, struct timestamp *out);

#endif
