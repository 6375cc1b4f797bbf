/* The state of Kueue's stage of admission, and what happens to one of its workloads. */
#ifndef SIM_QUOTA_WORKLOAD_PRIVATE_H
#define SIM_QUOTA_WORKLOAD_PRIVATE_H

#include "sim/compiled/workloads.h"
#include "sim/engine/life_cycle.h"

enum workload_state {
    WORKLOAD_GATHERING, /* Some of its pods have not arrived. */
    WORKLOAD_BARRED,    /* It has no ClusterQueue. */
    WORKLOAD_WAITING,
    WORKLOAD_ADMITTED,
    WORKLOAD_EVICTED,     /* It is not back in its queue yet. */
    WORKLOAD_DEACTIVATED, /* Its pods were not ready in time too often. */
    WORKLOAD_STUCK,       /* They would never be, unless something changes. */
    WORKLOAD_ENDED,
};

/* For waitForPodsReady. */
struct readiness {
    GSequenceIter *timer;
    int64_t evicted_ms;
    uint64_t progress; /* The stage's, at its last time-out. */
    uint32_t running;
    uint32_t retries;
    uint32_t idle_timeouts; /* Those since `progress` last rose. */
    bool is_unready;
    bool was_ready; /* Since its admission. */
};

struct workload {
    enum workload_state state;
    const uint32_t *members; /* Pods. */
    uint32_t member_count;
    uint32_t only_member; /* `members` points here for a pod by itself. */
    uint32_t missing;     /* Members that have not arrived. */
    uint32_t alive;       /* Members that have, and have not ended. */
    const struct workload_kind *kind;
    struct kueue_workload *handle; /* NULL while Kueue does not know of it. */
    int64_t created_ms;
    uint32_t preemptor; /* A ClusterQueue while it is being evicted for one, or NO_QUOTA_NODE. */
    bool has_changed;   /* It is in the stage's `changed`. */
    struct readiness readiness;

    uint32_t *flavors; /* Of its last admission, by pod set and then by resource group. */
    size_t flavor_capacity;
    uint32_t only_flavor; /* `flavors` points here until it needs more. */
    struct workload *next_spare;
};

struct member {
    struct workload *workload; /* NULL unless the pod has come, and Kueue manages it. */
    const struct pod_template *template;
    bool holds_quota;
    bool is_running;
};

struct stage {
    struct engine *engine;
    const struct quotas *quotas;
    struct kueue *kueue;
    struct member *members;     /* By pod. */
    struct workload *of_groups; /* By struct pod_group. */
    struct workload *spare;
    GPtrArray *changed; /* Waiting workloads that have gained or lost a member. */
    void (*run_cycle)(struct engine *engine, struct timed_task task);
    bool has_next_cycle;
    bool has_recorded; /* Some workload is from a dump, so it may be old, or admitted already. */
    GArray *holdings;  /* Scratch space, like the next two. */
    GPtrArray *templates;
    GString *name;

    uint32_t unready;  /* Admitted workloads whose pods are not all running. */
    uint64_t progress; /* Rises when a pod ends or a node changes. */
    GPtrArray *stuck;
};

static inline struct stage *stage_of(const struct engine *engine)
{
    return engine_stage(engine, ADMISSION_kueue);
}

static inline bool stage_is_blocked(const struct stage *stage)
{
    return stage->unready && stage->quotas->pods_ready.blocks_admission;
}

/* Have Kueue run a cycle at this instant, if it has anything to do. */
void stage_wake(struct stage *stage);

/* The same, but only when the pods that were evicted have been recreated. */
void stage_wake_after_eviction(struct stage *stage);

static inline const struct quota_node *workload_queue(const struct stage *stage,
                                                      const struct workload *workload)
{
    return quota_node_at(stage->quotas, workload->kind->spec.queue);
}

/* Kueue learns of a workload whose pods have all come, or learns of it anew. */
void workload_submit(struct stage *stage, struct workload *workload);

/* It is admitted without a cycle, as a dump shows it. */
void workload_adopt(struct stage *stage, struct workload *workload);

/* Kueue has admitted it. The second lets its pods go on; they may have ended when it returns. */
void workload_note_admission(struct stage *stage, struct workload *workload);
void workload_release_pods(struct stage *stage, struct workload *workload);

/* Kueue has evicted it. Its pods follow their controllers, and if none is left it has ended. */
void workload_recall_pods(struct stage *stage, struct workload *workload, enum pod_state end,
                          const char *reason);

void workload_requeue(struct stage *stage, struct workload *workload, int64_t queued_ms);

/* A member of an admitted workload takes its share, and the shape that its flavors give it. */
void member_take_quota(struct stage *stage, struct pod_record *pod);
void member_free_quota(struct stage *stage, const struct pod_record *pod);

#endif
