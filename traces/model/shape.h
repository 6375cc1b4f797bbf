/* A pod's shape is all there is to it but its name and its times. Each shape is stored once,
 * however many pods have it, and is known by its number. So is each request: the part of a shape
 * that the policy library compiles. */
#ifndef TRACES_MODEL_SHAPE_H
#define TRACES_MODEL_SHAPE_H

#include "migpolicy/cluster.h"
#include "migpolicy/peers.h"
#include "traces/input/arena.h"
#include "traces/model/speed.h"

/* When it scores nodes, kube-scheduler assumes these amounts for a container that requests none. */
#define CPU_PADDING_MILLI 100
#define MEMORY_PADDING_BYTES (INT64_C(200) << 20)

/* What happens to a pod that loses its node. */
enum controller {
    CONTROLLER_UNSTATED,
    CONTROLLER_NONE,       /* It is gone. */
    CONTROLLER_JOB,        /* It is recreated, and starts over. */
    CONTROLLER_DEPLOYMENT, /* It is recreated, and runs for what was left of its duration. */
    CONTROLLER_DAEMON_SET, /* Likewise, but a drain leaves it alone. */
};

/* How a pod ends and is recreated. All zeros is a pod without a deadline or time-out. */
struct lifecycle {
    enum controller controller;
    bool has_timeout;
    bool never_preempts;
    bool splits;            /* It is a job, which becomes a gang if it is larger than any node. */
    bool owns_name;         /* No other such pod may have its name while it exists. */
    bool name_is_taken;     /* Its rejection holds only if the name's owner still exists. */
    bool is_starting;       /* It is on its node already, but has not started yet. */
    bool was_unschedulable; /* A dump shows that the real scheduler found no node for it. */
    bool is_unready;        /* A dump shows it running, but not Ready or being deleted. */
    bool
        has_no_duration; /* A history's job that never started, so nothing says how long it runs. */
    bool is_of_history;
    bool was_cancelled;  /* Its history shows that it was deleted before it was scheduled. */
    bool is_old;         /* It was running on its node when its history began. */
    bool may_be_resized; /* It is on its node only because a history begins so. */
    bool has_local_data; /* It has an emptyDir on disk or a hostPath, which a move leaves behind. */
    bool has_empty_dir;  /* Of any medium. A drain has to be told that it may be lost. */
    bool is_safe_to_evict;     /* By cluster-autoscaler's annotation. */
    bool blocks_scale_down;    /* By its local data or its kind of controller. */
    bool has_unseen_volume;    /* It has a PersistentVolume that is in no file. */
    int64_t stays_ms;          /* If not 0, the shape's `stays` ends so long after its start. */
    uint32_t successor;        /* If not 0, the shape in which it is recreated, plus one. */
    int64_t timeout_ms;        /* It gives up if it has not started by then. */
    int64_t deadline_ms;       /* From its admission on a node. */
    int64_t lifetime_ms;       /* From its arrival: a Job's deadline. */
    int64_t recorded_start_ms; /* Orders the pods that a dump puts on their nodes at one instant. */
};

/* Unless stated, a pod that someone wrote down is bare. One of a trace or a generator is a job,
 * since losing it for good would take its load out of the run. */
static inline enum controller lifecycle_controller(const struct lifecycle *life)
{
    return life->controller ? life->controller : life->owns_name ? CONTROLLER_NONE : CONTROLLER_JOB;
}

/* The texts are NULL where they do not apply. */
struct shape {
    uint32_t request;
    int32_t priority;
    int64_t cpu_milli;
    int64_t memory_bytes;
    int64_t cpu_padding_milli; /* These three as in struct mig_pod. */
    int64_t memory_padding_bytes;
    uint32_t owner;
    bool admitted;         /* It is on `node` already, so no constraint can keep it off. */
    uint32_t first_choice; /* If not 0, the node that old_copies.h gives it, plus one. */
    const char *node;      /* It may run only on this node. */
    const char *gang;      /* Its gang's name, which is unique across namespaces. */
    uint32_t gang_minimum; /* So many members must start together; 0 for all. */
    bool follows_gang; /* It is beyond the minimum, and is queued alone once the gang is placed. */
    bool needs_own_node;    /* No other member of its gang may share its node. */
    const char *rejection;  /* Why the API server refuses it. */
    const char *gate;       /* What holds it back from scheduling, for as long as it exists. */
    const char *stall;      /* Why it never starts, although it holds its place on `node`. */
    const char *space;      /* Its namespace; NULL is "default". */
    const char *team;       /* NULL is its namespace. */
    const char *name_scope; /* Where its name is unique, if that is not its namespace. */
    const char *stays; /* Why it must not be moved to make room, although it would be recreated. */
    const char *scheduler; /* The profile of kube-scheduler that it names. */
    const char *queue;     /* The LocalQueue of its namespace that it names. */
    /* Pods with the same text here, which is unique like a gang's, are admitted together. So are
     * those of a gang. Any other pod is a workload by itself. */
    const char *workload;
    const char *workload_class;      /* Its WorkloadPriorityClass, or else that one's value. */
    const struct quota_marks *marks; /* See quota.h for these two. Equal ones are one pointer. */
    const struct recorded_workload *recorded_workload;
    /* References to objects that may come in a later file; see kube/references.h. */
    const char *priority_class;
    const char *claims;
    const char *volumes;               /* See kube/pods/volumes.h. */
    const struct mig_decision *held;   /* The devices that an admitted pod really got, if known. */
    const struct mig_peer_spec *peers; /* Equal ones are one pointer. NULL if it needs none. */
    const uint32_t *budgets;           /* Indexes of the disruption budgets that cover it. */
    uint32_t budget_count;
    uint32_t scheduler_budget_count; /* So many of them, the first, count in preemption. */
    struct lifecycle life;
    struct speed_traits speed;
};

#define STAYS_WITH_GANG "it is a member of a gang"
#define STAYS_ON_NAMED_NODE "its template names its node"

/* Give it a reason to stay that does not end. An earlier one of that kind is kept. */
static inline void shape_stay(struct shape *shape, const char *reason)
{
    if (!shape->stays || shape->life.stays_ms)
        shape->stays = reason;
    shape->life.stays_ms = 0;
}

#define DEFAULT_SCHEDULER "default-scheduler"

#define DEFAULT_NAMESPACE "default"

static inline const char *shape_namespace(const struct shape *shape)
{
    return shape->space ? shape->space : DEFAULT_NAMESPACE;
}

static inline const char *shape_team(const struct shape *shape)
{
    return shape->team ? shape->team : shape_namespace(shape);
}

/* The name that it shares with the pods that are admitted with it, or NULL. */
static inline const char *shape_group(const struct shape *shape)
{
    return shape->workload ? shape->workload : shape->gang;
}

struct shapes *shapes_create(struct arena *arena);

/* Both copy what they are given, and return the same number for the same content. Wants are put in
 * one order, largest device first, whatever order they were written in, unless some are claims or
 * have details. */
uint32_t shapes_add_request(struct shapes *shapes, const struct mig_request_spec *spec);
uint32_t shapes_add(struct shapes *shapes, const struct shape *shape);

/* Likewise, the same pointer for the same content. */
const struct mig_peer_spec *shapes_add_peers(struct shapes *shapes,
                                             const struct mig_peer_spec *spec);

/* Change a shape for all the pods that have it. Its texts must last as long as the arena. */
void shapes_amend(struct shapes *shapes, uint32_t number, const struct shape *shape);

uint32_t shapes_count(const struct shapes *shapes);
uint32_t shapes_request_count(const struct shapes *shapes);
const struct shape *shapes_get(const struct shapes *shapes, uint32_t shape);
const struct mig_request_spec *shapes_request(const struct shapes *shapes, uint32_t request);

/* The new list of tolerations is in `arena`, and points to the same texts. */
void request_add_toleration(struct arena *arena, struct mig_request_spec *request,
                            struct mig_toleration added);

#endif
