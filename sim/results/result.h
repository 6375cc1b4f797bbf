/* What one run of one policy and seed found. docs/results.md defines each figure. */
#ifndef SIM_RESULTS_RESULT_H
#define SIM_RESULTS_RESULT_H

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "sim/registry.h"
#include "sim/results/cause.h"

#define RESULT_VERSION 1

/* The ways in which a run's pods are divided. */
enum breakdown {
    BY_RESOURCE,
    BY_TEAM,
    BY_SIZE,
    BREAKDOWNS
};

#define SIZE_NONE "0"
#define SIZE_BELOW_ONE "<1"

/* The pods of all sizes but SIZE_NONE. Results give them under GPU_PODS, and not among the sizes.
 */
#define SIZE_ANY ">0"
#define GPU_PODS "gpu_pods"

static inline bool is_gpu_pods(enum breakdown breakdown, const char *key)
{
    return breakdown == BY_SIZE && g_strcmp0(key, SIZE_ANY) == 0;
}

extern const char *const breakdown_names[BREAKDOWNS]; /* "by_resource" and so on. */

#define FOR_EACH_BREAKDOWN(breakdown)                                                              \
    for (enum breakdown breakdown = 0; (breakdown) < BREAKDOWNS; (breakdown)++)

/* Of a team, or of all teams that have a quota. */
struct quota_figures {
    bool is_known;
    double gpus;
    double shared_gpus;
    double mean_gpus;
    double peak_gpus;
    double use; /* NaN without nominal quota. */
    double used_gpu_hours;
    double borrowed_gpu_hours;
    double lent_gpu_hours;
    uint64_t preempted;
    uint64_t reclaimed;
    double lost_gpu_hours;
};

struct pod_figures {
    const char *key; /* Interned: a resource, team or size. NULL for all pods. */
    uint64_t submitted;
    uint64_t started;
    uint64_t still_pending;
    uint64_t never_fit;
    uint64_t rejected;
    uint64_t abandoned;
    uint64_t short_of_devices;
    uint64_t waited;    /* Pods with any pending time. */
    uint64_t gated;     /* These two are among `still_pending`. */
    uint64_t cut_off;   /* By the end of a history's record. */
    uint64_t cancelled; /* Among `abandoned`: as in the history. */
    double mean_s;
    double p50_s;
    double p95_s;
    double p99_s;
    double max_s;
    double p50_at_most_s; /* These three if no pending pod ever started; may be INFINITY. */
    double p95_at_most_s;
    double p99_at_most_s;
    double total_s;
    double by_cause_s[CAUSES];
    double gpu_hours; /* Of a team, like the next. */
    double cost;      /* Over the window. NaN unless the run's is known. */
    struct quota_figures quota;
};

/* Of the pods that finished; all 0 if none did. */
struct completion_figures {
    double mean_s; /* From arrival to end. */
    double p50_s;
    double p95_s;
    double p99_s;
    double max_s;
    double total_s;
    double slowdown_mean; /* Run time over duration. */
    double slowdown_p95;
    double stretch_by_sharing; /* Their run time in all, over that on devices of their own; or 0. */
};

/* Shares of all GPU capacity. */
struct gpu_figures {
    double allocation;
    double allocation_at_end;
    double peak_allocation;
    double fragmentation;
    double stranded;
    double out_of_service;
    uint64_t free_whole_at_end;
};

/* What cut pods short. A pod counts each time. */
struct disruption {
    uint64_t preempted;
    uint64_t evicted;
    uint64_t lost;
    uint64_t deleted;
    uint64_t deadline_exceeded;
    uint64_t timed_out;
    uint64_t recreated;
    uint64_t still_down;
    uint64_t down_cut_off; /* Of those, by the end of a history's record. It is not stored. */
    uint64_t failed_layout_changes;
    const char *first_failed_node; /* Interned. */
    int64_t first_failed_ms;
};

struct queue_growth {
    bool growing;
    uint64_t waiting;     /* At the last arrival. */
    uint64_t late;        /* So many of those run, but only since others on their GPUs slow them. */
    double load;          /* What the pods offer, over what the nodes that could serve them hold. */
    double late_load;     /* The same in the last tenth of the time of arrivals. */
    uint64_t node_count;  /* Of those nodes. */
    const char *scarcest; /* What `load` is measured in. */
};

struct cluster_figures {
    uint64_t nodes; /* These, and the price, take an autoscaled group at its size at the start. */
    uint64_t gpus;
    uint64_t peak_nodes;
    double price_per_hour; /* 0 unless every node has a price. */
};

#define HOURS_PER_MONTH 730

/* Over the window. The money is NaN unless every node has a price, and in a fill all is. */
struct cost_figures {
    const char *group; /* Interned. NULL for the whole cluster. */
    double total;
    double node_hours;
    double per_month;
    double idle;
};

#define UNKNOWN_COST ((struct cost_figures){NULL, NAN, NAN, NAN, NAN})

/* How many of the first and of the last pods the window leaves out. */
struct strays {
    uint32_t early;
    uint32_t late;
};

/* Those of sim/registry.h. */
#define FIGURE_MEMBER(group, name, unit, traits) double name;
struct registered_figures {
    FOR_EACH_FIGURE(FIGURE_MEMBER)
};

struct run_result {
    const char *policy; /* Interned. */
    uint64_t seed;
    int64_t end_ms;
    int64_t window_ms[2];
    struct strays strays;
    struct pod_figures pods;
    struct pod_figures replayed; /* Of the pods whose waits a history recorded. */
    struct pod_figures gpu_pods; /* All 0 unless there are other pods too. */
    GArray *by[BREAKDOWNS];      /* Of struct pod_figures, in the order of breakdown_compare(). */
    struct completion_figures completion;
    struct gpu_figures gpu;
    GArray *fill_curve; /* Of double, in percent, by percent offered. NULL for a replay. */
    struct disruption disruption;
    struct registered_figures figures;
    struct cluster_figures cluster;
    const char *currency; /* Interned, or NULL. */
    struct cost_figures cost;
    GArray *cost_by_group; /* Of struct cost_figures, in the cluster's order; or NULL. */
    double run_ms;         /* The durations of the submitted pods, summed. */
    struct queue_growth queue;
    bool waits_for_ever; /* Pods were pending when nothing more could happen. */
    bool gave_instance_for_gpu;
    uint64_t pods_after_end;
    uint64_t placed_unlike_dump; /* At once, though the real scheduler had found no node. */
    uint64_t pending_from_warmup;
    uint64_t abandoned_from_warmup;
    char *never_fit_example; /* A pod's name and its reason, or NULL. */
    char *rejected_example;
    char *gated_example;
    char *cut_off_example;  /* These two have only the name. */
    char *pending_example;  /* Neither gated nor cut off. */
    char *late_gang;        /* The name of one whose members arrive apart, or NULL. */
    char *quota_example;    /* A pod that waits for quota for ever, and why; or NULL. */
    char *preemption_loops; /* The queues that would preempt each other for ever, or NULL. */
};

void run_result_clear(void *result);

static inline struct run_result *run_at(const GArray *runs, size_t index)
{
    return (struct run_result *)(void *)runs->data + index;
}

/* Are there pods of SIZE_NONE? */
bool run_has_cpu_pods(const struct run_result *run);

/* The figures under an interned key, or NULL if it has no pod. A NULL key means all pods. */
const struct pod_figures *run_pods_by(const struct run_result *run, enum breakdown breakdown,
                                      const char *key);

/* The cost of the group with this interned name, or NULL. A NULL name means the whole cluster. */
const struct cost_figures *run_cost_of(const struct run_result *run, const char *group);

/* Sizes rise, and other keys are in the order of strcmp(). */
int breakdown_compare(enum breakdown breakdown, const char *a, const char *b);
void breakdown_sort(enum breakdown breakdown, GArray *figures);

/* The pods whose pending times the figures describe. */
static inline uint64_t pods_with_wait(const struct pod_figures *pods)
{
    return pods->started + pods->still_pending + pods->abandoned;
}

/* The pending pods, without those whose waits a record cuts off. */
static inline uint64_t pods_with_open_wait(const struct pod_figures *pods)
{
    return pods->still_pending - pods->cut_off;
}

/* The pending pods that the cluster or the policy must answer for. */
static inline uint64_t pods_left_waiting(const struct pod_figures *pods)
{
    return pods_with_open_wait(pods) - pods->gated;
}

/* The pods that were rejected or gave up, without those that a history shows as cancelled. */
static inline uint64_t pods_turned_away(const struct pod_figures *pods)
{
    return pods->rejected + pods->abandoned - pods->cancelled;
}

#define GATED_ADVICE "\"ignore: [gated-pods]\" leaves such pods out of kubectl's output"

/* An empty array of struct run_result, which clears its elements. */
GArray *run_results_create(void);

/* Append to `warnings` what a reader of these runs must know. */
void results_warn(const GArray *runs, GPtrArray *warnings);

#endif
