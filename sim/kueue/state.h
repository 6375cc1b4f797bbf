/* What the parts of the scheduler share. */
#ifndef SIM_KUEUE_STATE_H
#define SIM_KUEUE_STATE_H

#include "sim/kueue/cluster_queue.h"

/* The ClusterQueues under one root cohort, or a lone one. Families do not affect each other. */
struct queue_family {
    struct book *root;
    struct cluster_queue **queues; /* Without the inactive ones. */
    uint32_t queue_count;
    struct cluster_queue **listed; /* Those that may have a head. */
    uint32_t listed_count;
    uint64_t waiting; /* Workloads in these queues. */

    int64_t *least_held; /* By pair: no admitted workload holds less, unless it holds none. */

    GList link; /* Among the busy families. */
    bool is_busy;
    bool is_wake_due;
    bool has_levels;  /* Its root has cohorts below it. */
    uint64_t version; /* From 1. It rises when a workload takes or gives up quota. */
    uint64_t wakes;
    uint64_t cycle;
    uint64_t admitted_hash;
    struct loop_watch *watch; /* NULL until it is needed. */
};

struct kueue {
    const struct quotas *quotas;
    struct arena *arena;
    bool takes_no_shortcuts;
    struct books books;
    struct cluster_queue *queues; /* Numbered like the nodes; a cohort's is not used. */
    GPtrArray *lines;             /* By number of spec. */
    GQueue busy;
    int64_t now_ms;
    uint64_t submissions;
    struct kueue_workload *spare_workloads;

    struct victim_search *search;
    struct reach *reach;
    struct cycle *cycle;
    GArray *decisions;
    GArray *loops;
};

static inline void list_queue(struct cluster_queue *queue)
{
    if (!queue->is_listed)
        queue->family->listed[queue->family->listed_count++] = queue;
    queue->is_listed = true;
}

#endif
