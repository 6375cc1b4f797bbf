/* Dates and times of day, in the spellings that logs and spreadsheets use. */
#ifndef TRACES_INPUT_TIMESTAMP_H
#define TRACES_INPUT_TIMESTAMP_H

#include <stdbool.h>
#include <stdint.h>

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
