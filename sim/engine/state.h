/* What queues, agents and observers see of a run: its pods, its nodes and the time. */
#ifndef SIM_ENGINE_STATE_H
#define SIM_ENGINE_STATE_H

#include "migpolicy/migpolicy.h"
#include "sim/compiled/category.h"
#include "sim/compiled/gangs.h"

/* How a pod stands in the pod log. */
enum pod_state {
    POD_FINISHED,
    POD_RUNNING,
    POD_PENDING,
    POD_NEVER_FIT,
    POD_REJECTED,
    POD_RESTARTING, /* It had started, was recreated, and waits again. */
    POD_PREEMPTED,
    POD_EVICTED,
    POD_LOST,
    POD_DELETED,
    POD_DEADLINE_EXCEEDED,
    POD_TIMED_OUT,
    POD_MOVED, /* No pod ends so. */
    POD_STATES
};

#define ADMISSION_ERROR                                                                            \
    "UnexpectedAdmissionError: the device plugin refuses more than one replica of a shared "       \
    "resource (failRequestsGreaterThanOne)"

enum phase {
    PHASE_SUBMITTED, /* It is not admitted to the queue yet, or is being recreated. */
    PHASE_QUEUED,
    PHASE_BOUND, /* From here on it holds its place. Its kubelet has not accepted it yet. */
    PHASE_PREPARING,
    PHASE_STARTING,
    PHASE_RUNNING,
};

/* How fast a bound pod works off its `left_ms`. */
struct pace {
    double rate;
    double rate_alone; /* If it had its devices to itself. */
    double done_ms;    /* From its last start up to the next. */
    int64_t since_ms;  /* The last change of rate, or 0. */
};

/* A pod from its arrival to its end. Only sim/engine changes it. */
struct pod_record {
    uint32_t number; /* In the workload. */
    uint32_t shape;
    enum phase phase;
    enum cause cause; /* Why it waits, unless it is queued or runs. */
    int64_t since_ms; /* When the phase began. */
    int64_t left_ms;  /* Of its duration when it last started, or RUNS_TO_THE_END. */
    bool has_started;
    bool is_down;     /* It has run, was recreated, and has not started again. */
    bool is_restored; /* From a checkpoint, which takes the place of its start-up. */
    bool has_joined;  /* It has come to its gang's stage of admission. */
    bool is_uneven;   /* It has been recreated, or has run at a rate other than 1. */
    bool is_on_node;  /* From its binding up to its release. */
    bool ends_by_deadline;
    bool keeps_work; /* These three are of the last time that it lost its place or ended. */
    enum pod_state end;
    const char *reason;  /* May be NULL. */
    uint64_t bind_order; /* Counts the bindings before its latest. */

    struct mig_decision held;
    int64_t held_units;  /* What `held` weighs, where MIG_GPU_UNITS is a GPU. */
    int64_t accepted_ms; /* By its kubelet; NO_END until then. */
    int64_t starts_ms;   /* Once it is accepted. */
    int64_t ends_ms;     /* NO_END unless it will leave its node by itself. */
    int64_t listed_ms;   /* Its place among the departures, which may be earlier. */
    struct pod_record *next_on_node;
    struct pod_record *previous_on_node;

    uint32_t first_gpu; /* Of `held`, counted across the cluster. */
    uint32_t departure;
    uint32_t victim;          /* The pod that it last preempted, or had moved. */
    uint32_t device_capacity; /* Of `held`. It stays with the record for the next pod. */
    GSequenceIter *next_step;
    GSequenceIter *give_up;
    struct mig_device only_device; /* `held` points here until a pod needs more. */

    /* These two are kept only while it `is_uneven`. */
    struct pace pace;
    int64_t ran_ms; /* The run time that it has not lost, up to its last release. */
};

/* Start loading a record that is needed soon. Most have left the cache by then. */
static inline void pod_prefetch(const struct pod_record *pod)
{
    __builtin_prefetch(pod);
    __builtin_prefetch(&pod->held);
    __builtin_prefetch(&pod->next_on_node);
    __builtin_prefetch(&pod->only_device);
}

struct node_record {
    struct pod_record *first_pod; /* These two are for engine_first_pod_on(). */
    struct pod_record *last_pod;
    enum cause obstacle; /* What keeps it from serving in full, or NO_CAUSE. */
    bool is_on_its_way;  /* An autoscaler has asked for it. It is absent, but paid for. */
    bool plugin_hangs;
    bool kubelet_is_stuck; /* On a pod that asked the hung plugin for a device. */
};

struct engine {
    const struct scenario *scenario;
    const GArray *pods;
    uint32_t submitted; /* So many of them arrive before the end. */
    uint32_t arrived;
    uint64_t seed;
    bool is_part; /* Of the workload, so an event may name a pod that is not there. */
    struct compiled *compiled;
    struct mig_cluster *cluster;
    const struct compiled_shape *shapes;
    struct mig_scheduler *scheduler;
    const char *policy;
    struct arena *arena; /* For what queues, agents and observers keep until the run is over. */

    int64_t now_ms;
    struct pod_record **records; /* By pod; NULL before its arrival and after its end. */
    struct node_record *nodes;
    bool lists_pods;            /* See node_pods_private.h. */
    uint32_t queued;            /* Pods in the queue, with each member of a gang. */
    uint64_t unplanned_changes; /* Counts all that a plan made from durations could not foresee. */
    uint64_t wakeups; /* Rises whenever a real scheduler would try its waiting pods again. */
    uint64_t
        *peer_changes; /* By line that minds its peers: rises when they change while it waits. */
    struct supplies *supplies; /* See sim/supply/supplies.h. */
    struct speeds *speeds;     /* NULL if every pod runs at a rate of 1. */
    GError *error;             /* Once it is set, the run stops. */
};

static inline const struct compiled_shape *shape_of(const struct engine *engine,
                                                    const struct pod_record *pod)
{
    return &engine->shapes[pod->shape];
}

static inline bool pod_is_bound(const struct pod_record *pod)
{
    return pod->phase >= PHASE_BOUND;
}

void engine_list_pods(const struct engine *engine);

/* In the order of binding; NULL if the node has none. */
static inline struct pod_record *engine_first_pod_on(const struct engine *engine, uint32_t node)
{
    if (!engine->lists_pods)
        engine_list_pods(engine);
    return engine->nodes[node].first_pod;
}

#define FOR_EACH_POD_ON(pod, engine, node)                                                         \
    for (struct pod_record *pod = engine_first_pod_on(engine, node); (pod) != NULL;                \
         (pod) = (pod)->next_on_node)

/* Over the members of a gang that have not ended, the largest first. */
#define FOR_EACH_MEMBER(member, engine, gang)                                                      \
    for (const uint32_t *at_ = (gang)->members; at_ < (gang)->members + (gang)->member_count;      \
         at_++)                                                                                    \
        for (struct pod_record *member = (engine)->records[*at_]; (member) != NULL; (member) = NULL)

/* The pod that stands in the queue for this one's gang; itself if it is in none. */
static inline struct pod_record *pod_leader(const struct engine *engine,
                                            const struct pod_record *pod)
{
    if (shape_of(engine, pod)->gang)
        FOR_EACH_MEMBER(member, engine, shape_of(engine, pod)->gang)
            return member;
    return engine->records[pod->number];
}

#endif
