/* The workloads that wait in a ClusterQueue, in their order, and which of them are parked.
 *
 * Workloads of one shape are parked together, so they wait in one line. Lines are parked in the
 * order in which they are tried. The parked ones are thus the first so many, and a wake only resets
 * that number. The few that break this rule are kept apart until then. */
#ifndef SIM_KUEUE_CLUSTER_QUEUE_H
#define SIM_KUEUE_CLUSTER_QUEUE_H

#include "sim/kueue/admitted.h"
#include "sim/kueue/line_tree.h"

struct cluster_queue {
    struct book *book;
    const struct quota_node *node;
    struct queue_family *family;
    uint32_t *pairs; /* By cell: each resource group in turn, laid out like its quotas. */
    uint32_t cell_count;
    int64_t *largest; /* By pair: the most that any of its specs could ask for. */

    struct shape_line *lines;
    uint32_t parked;          /* So many of `lines`. */
    struct shape_line *early; /* Lines that are not parked, but are or may be among those. */
    struct shape_line *late;  /* Parked lines that would be among the others. */
    struct kueue_workload *sticky;
    const uint64_t *wakes;      /* Its family's count. */
    uint32_t cursors;           /* Workloads that have one. */
    uint32_t first_hopeful;     /* See hopeless.h: a rank among `lines`, */
    uint64_t lookahead_version; /* found at this version of the family. 0 if there is none. */
    bool stays_hopeless; /* All of `lines` are, while less is available than these `thresholds`. */
    struct usage thresholds;
    bool is_listed; /* Among its family's queues that may have a head. */

    struct admitted *admitted; /* NULL if nobody could evict them. */
    uint64_t generation;       /* From 1. It rises when a workload takes or gives up quota. */
    int64_t held_ms;           /* It preempts no more at this instant. */
};

void cluster_queue_add(struct kueue_workload *workload);
void cluster_queue_remove(struct kueue_workload *workload);
void cluster_queue_make_sticky(struct kueue_workload *head);
void cluster_queue_park_head(struct cluster_queue *queue);
void cluster_queue_park_many(struct cluster_queue *queue, uint32_t heads); /* None may be early. */
void cluster_queue_wake(struct cluster_queue *queue);

static inline bool queue_preempts(const struct cluster_queue *queue)
{
    return queue->node->within_queue != PREEMPT_NEVER || queue->node->reclaim != PREEMPT_NEVER;
}

static inline bool cluster_queue_has_head(const struct cluster_queue *queue)
{
    return queue->early || queue->parked < line_tree_size(queue->lines);
}

static inline void workload_set_cursor(struct kueue_workload *workload, bool has_cursor)
{
    workload->queue->cursors += (uint32_t)has_cursor - workload->has_cursor;
    workload->has_cursor = has_cursor;
}

/* The first line that is not parked, or NULL. */
static inline struct shape_line *cluster_queue_head_line(const struct cluster_queue *queue)
{
    struct shape_line *line = line_tree_at(queue->lines, queue->parked);

    if (queue->early) {
        struct shape_line *early = line_tree_at(queue->early, 0);

        if (!line || key_precedes(&early->key, &line->key))
            line = early;
    }
    return line;
}

static inline struct kueue_workload *cluster_queue_head(const struct cluster_queue *queue)
{
    const struct shape_line *line = cluster_queue_head_line(queue);

    return line ? line->first : NULL;
}

/* The first workload, parked or not, or NULL. */
struct kueue_workload *cluster_queue_first(const struct cluster_queue *queue);

#endif
