/* A recorded trace in any supported format, recognised by its first lines. */
#ifndef TRACES_PODS_TRACE_H
#define TRACES_PODS_TRACE_H

#include "traces/input/table.h"
#include "traces/pods/intake.h"
#include "traces/pods/pod.h"

enum date_order {
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST,
    DATES_UNSTATED,
};

#define DATE_ORDER_ADVICE                                                                          \
    "Write YYYY-MM-DD, or give the workload entry \"dates: day-first\" or \"dates: month-first\""

struct trace {
    struct loader *loader;
    enum date_order date_order;
    bool unix_times;             /* Arrivals that are numbers count from 1970. */
    int64_t default_duration_ms; /* For pods that have none. */
    int64_t from_ms;             /* When the recording began, since 1970; 0 if that is not known. */
    GTimeZone *zone;             /* Of dates that name none, while the file is read; or NULL. */
    bool as_state;               /* Take a dump as the state to start from, and not as a history. */
    struct intake *intake;
    struct slurm_records *slurm_records; /* Of all the workload's exports, which may overlap. */
    bool names_collide;
    GArray *pods;
    bool begins_running; /* Some of its first pods are older than it. */
    bool local_times;    /* Its dates name no zone, and were read as if in UTC. */
    bool utc_by_rule;    /* Its format says that such dates are in UTC. */
    bool has_offset;     /* Some of its dates are in another zone than UTC. */
    bool dated;          /* Arrivals count from 1970, until the workload has found its earliest. */
};

struct trace_format {
    struct table_layout layout;
    bool (*read)(struct table *table, struct trace *trace, GError **error);
    bool is_history; /* Its rows are accounted for to the user. */
};

/* One line registers a format. */
#define FOR_EACH_FORMAT(DO)                                                                        \
    DO(native_format)                                                                              \
    DO(alibaba_2020_format)                                                                        \
    DO(alibaba_2023_format)                                                                        \
    DO(alibaba_2025_format)                                                                        \
    DO(alibaba_2026_format)                                                                        \
    DO(helios_format)                                                                              \
    DO(philly_format)                                                                              \
    DO(slurm_format)

#define DECLARE_FORMAT(name) extern const struct trace_format name;
FOR_EACH_FORMAT(DECLARE_FORMAT)

/* Append the file's pods, in the file's order. */
bool trace_read(struct stream *stream, struct trace *trace, GError **error);

/* Account for a job of a history that cannot be replayed, on which `check` fails unless the
 * scenario ignores it. NEVER_STARTED is one reason; any other means that its record is incomplete.
 */
#define NEVER_STARTED "a job that never started, and so has no duration"
void trace_skip_job(struct trace *trace, const char *reason);

#define NOT_RECORDED INT64_C(-1)
#define WAIT_NOT_KNOWN INT64_C(-2) /* As `scheduled_ms`: the pod did start. */

struct recorded_times {
    int64_t created_ms;
    int64_t scheduled_ms;
    int64_t ended_ms;
};

/* Let the pod arrive at its creation and, if it has an end, last from its scheduling or else its
 * creation. Returns its wait since `from_ms`, or NOT_RECORDED. */
int64_t recorded_times_apply(struct recorded_times times, int64_t from_ms, struct pod *pod);

/* Add such a pod, and note its wait. */
bool trace_add_recorded(struct trace *trace, const char *name, uint32_t shape,
                        struct recorded_times times, GError **error);

#endif
