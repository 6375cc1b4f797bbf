/* One file of a workload while it is read, and how a reader adds recorded pods and jobs to it. */
#ifndef TRACES_HISTORY_TRACE_H
#define TRACES_HISTORY_TRACE_H

#include "traces/model/intake.h"
#include "traces/requests/shape_draft.h"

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
    bool names_collide; /* Its pods are manifests, so a repeated name is rejected. */
    GArray *pods;
    bool sees_single_nodes; /* Its pods may be others if a group has more nodes or fewer. */
    bool gets_more_pods;    /* Once all files have been read. */
    bool begins_running;    /* Some of its first pods were created before the recording began. */
    bool local_times;       /* Its dates name no zone, and were read as if in UTC. */
    bool utc_by_rule;       /* Its format says that such dates are in UTC. */
    bool has_offset;        /* Some of its dates are in another zone than UTC. */
    bool dated; /* Arrivals count from 1970, until the workload has found its earliest. */
};

/* A format is a CSV table, a file of its own syntax, or both. workload/formats.c lists them. */
struct trace_format {
    struct table_layout layout;
    bool (*read)(struct table *table, struct trace *trace, GError **error); /* Or NULL. */
    bool is_history; /* The user is told how many of the table's rows were used and skipped. */

    bool (*recognises)(const struct stream *stream); /* By its first chunk. Or NULL. */
    bool (*read_stream)(struct stream *stream, struct trace *trace, GError **error);
};

/* Count a job of a history that cannot be replayed. `check` fails on such jobs, unless the scenario
 * ignores them. Any reason but NEVER_STARTED means that the job's record is incomplete. */
#define NEVER_STARTED "a job that never started, and so has no duration"
void trace_skip_job(struct trace *trace, const char *reason);

#define NOT_RECORDED INT64_C(-1)
#define WAIT_NOT_KNOWN INT64_C(-2) /* As `scheduled_ms`: the pod did start. */

/* Each may be NOT_RECORDED. */
struct recorded_times {
    int64_t created_ms;
    int64_t scheduled_ms;
    int64_t ended_ms;
};

/* Set the pod's arrival and duration. It arrives at its creation, and runs from its scheduling (or
 * else its creation) to its end. Returns how long it waited since `from_ms`, or NOT_RECORDED. */
int64_t recorded_times_apply(struct recorded_times times, int64_t from_ms, struct pod *pod);

/* The shape of a pod that was still waiting when the recording ended. */
uint32_t shape_never_started(struct loader *loader, uint32_t shape);

/* Give the intake the pod's wait, unless that is NOT_RECORDED. */
void trace_note_wait(struct trace *trace, struct pod *pod, int64_t wait_ms);

/* Add a pod with these times to the trace, and its wait to the trace's intake. */
bool trace_add_recorded(struct trace *trace, const char *name, uint32_t shape,
                        struct recorded_times times, GError **error);

/* A batch job of a history. One on several nodes is a gang with a pod for each, called NAME-0,
 * NAME-1 and so on, of which no two share a node. */
struct recorded_job {
    const char *name;
    int64_t nodes; /* From 1 to MAX_NODES. */
    struct recorded_times times;
    const char *gang; /* If NULL, a job on several nodes gets a name that no other job has. */
};

/* Add the pod for node number `index`, which asks for `draft`. Use one `job` for all its nodes. */
bool job_pods_add_one(struct trace *trace, struct recorded_job *job, int64_t index,
                      struct shape_draft *draft, GError **error);

/* Add all the pods of a job that asks for `totals` over its nodes. Cores, memory and devices are
 * spread evenly, and the first nodes take what is left over. A share of a GPU is each pod's own. */
bool job_pods_add(struct trace *trace, struct recorded_job job, const struct shape_draft *totals,
                  GError **error);

#endif
