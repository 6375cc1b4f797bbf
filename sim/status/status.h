/* A cluster as it stands: every bound pod on its node, and why each Pending pod waits. Nothing is
 * replayed. Each Pending pod is judged alone, or with its gang, and holds nothing unless bound. */
#ifndef SIM_STATUS_STATUS_H
#define SIM_STATUS_STATUS_H

#include "sim/compiled/gangs.h"
#include "sim/results/cause.h"

/* What is known of the devices that a pod, or all pods of a node, hold. */
enum holding {
    HOLDING_KNOWN,   /* The dump names them, or there are none. */
    HOLDING_COUNTED, /* It says only how many. Which ones makes no difference to what fits. */
    HOLDING_GUESSED, /* Likewise, but it does: they are shares of GPUs, or dynamic instances. */
};

/* A pod that is bound to a node, and committed there. */
struct resident {
    const char *name; /* Without its namespace, which the shape's source has. */
    const struct compiled_shape *shape;
    /* As committed: the shape's, or one with fewer devices if its node offers too few. */
    const struct mig_pod *pod;
    struct mig_decision held; /* Its devices are made up unless the holding is known. */
    int64_t held_units;
    enum holding holding;
    bool is_terminating;
};

struct status_node {
    struct resident *residents; /* The oldest first. */
    uint32_t resident_count;
    enum holding holding; /* The least certain of its residents'. */
    bool is_overfull;     /* Its pods hold more devices than it offers. */
};

struct pending_pod {
    const char *name; /* NAMESPACE/NAME */
    const struct compiled_shape *shape;
    const struct pending_group *group;
    struct remedy *remedy; /* Or NULL. */
};

/* Pods that wait for the same reason. Their shapes may differ in what that does not mention. */
struct pending_group {
    GPtrArray *pods; /* Of struct pending_pod. */
    enum cause cause;
    const char *detail; /* A few words, where the name of the cause would mislead; or NULL. */
    const char *reason; /* Full sentences that are safe to print. */
    bool lacks_room;    /* They are for the scheduler to place, and do not fit now. */
    bool never_fits;    /* No node would take them even when empty. */
    bool is_certain;    /* The cause does not depend on a holding that is guessed. */
    bool is_trial;      /* They come from --fit. */
};

/* The answer for one file of --fit. */
struct fit_answer {
    const char *path;
    uint32_t pods;
    uint32_t fit_together;
    uint32_t at_most; /* So many might fit in another arrangement. */
    bool is_exact;    /* The two are equal. */
};

/* In GPU units, where MIG_GPU_UNITS is one GPU. */
struct gpu_totals {
    uint32_t count;
    uint32_t out_of_service; /* GPUs of nodes that are cordoned or not Ready. */
    int64_t held_units;      /* On those nodes too, unlike the free and stranded ones. */
    int64_t held_out_of_service_units;
    int64_t free_units;
    int64_t stranded_units;
    uint32_t free_whole;         /* Whichever GPUs the pods hold. */
    uint32_t free_whole_at_most; /* If they share as few GPUs as they can. */
};

struct room {
    const char *resource;
    int64_t free;
    int64_t largest;
};

struct team_use {
    const char *team;
    int64_t held_units;
    uint32_t running;
    uint32_t pending;
};

/* A ClusterQueue's books for one flavor and resource, or one line of a ResourceQuota. */
struct quota_use {
    const char *name;   /* Of a ResourceQuota: NAMESPACE/NAME. */
    const char *flavor; /* NULL for a ResourceQuota. */
    const char *resource;
    int64_t unit; /* The amounts are in these parts of one. */
    int64_t quota;
    int64_t used;
    uint32_t waiting; /* Workloads. */
};

/* What the quotas mean for one pod. */
struct quota_verdict {
    bool holds;
    const char *reason; /* A full sentence, or NULL. */
};

struct status {
    struct arena *arena;
    struct scenario *scenario; /* Its loader has the nodes, the budgets and the warnings. */
    struct compiled *compiled;
    struct mig_cluster *cluster;
    struct status_node *nodes;
    GArray *pending;   /* Of struct pending_pod: the dump's, oldest first, then those of --fit. */
    GPtrArray *groups; /* Of struct pending_group. */
    GArray *fits;      /* Of struct fit_answer. */
    GPtrArray *terminating; /* Of struct resident. This and the next are for the remedies. */
    const char *kubectl_options;
    struct gpu_totals gpus;
    GArray *room;                         /* Of struct room. */
    GArray *teams;                        /* Of struct team_use, those that hold most first. */
    GArray *quota_uses;                   /* Of struct quota_use. */
    struct quota_verdict *quota_verdicts; /* By pod; NULL if there are no quotas. */
    GHashTable *single_claims; /* Requests for one device of a DRA driver, made when needed. */
};

/* A dump gives an end only to a pod that is being deleted. */
static inline bool pod_is_terminating(const struct pod *pod)
{
    return pod->duration_ms != RUNS_TO_THE_END;
}

#endif
