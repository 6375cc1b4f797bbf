/* The queued pods that the autoscaler cares for, in lines, and the nodes promised to them. */
#ifndef SIM_AUTOSCALER_BACKLOG_H
#define SIM_AUTOSCALER_BACKLOG_H

#include "sim/autoscaler/pool.h"

/* A pod, or the leader of a gang. */
struct waiter {
    GList link; /* In its line. */
    GList promise_link;
    const struct pod_record *pod;
    uint32_t promised; /* A node on its way that has room for it, or MIG_NO_NODE. */
};

/* Pods that ask for the same, the oldest first. Where one pod holds up all others, a line has the
 * pods of one priority. */
struct line {
    GQueue waiters;
    const struct compiled_shape *shape;
    bool may_use_pool; /* If not, no new node could help its pods. */
    guint position;    /* In `lines`. */
    GList *unplaced;   /* These two are for a trial's own use. */
    double size;
};

struct backlog {
    const struct engine *engine;
    const struct pool *pool;
    bool is_strict;        /* One pod holds up all others. */
    GPtrArray *lines;      /* Those that have a pod, in no order. */
    GQueue promises;       /* Of waiters, in the order in which they were made. */
    size_t unpromised;     /* So many waiters have none. */
    struct line **line_of; /* By shape. */
    GHashTable *waiters;   /* By pod. */
};

struct backlog *backlog_create(const struct pool *pool); /* It watches the engine. */

/* MIG_NO_NODE takes a promise back. So does the node's joining. */
void backlog_promise(struct backlog *backlog, struct waiter *waiter, uint32_t node);

#endif
