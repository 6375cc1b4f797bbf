/* Which nodes have changed during a run, for the supplies to catch up with when they are next used.
 */
#ifndef SIM_SUPPLY_NODE_CHANGES_H
#define SIM_SUPPLY_NODE_CHANGES_H

#include "policies/support/change_log.h"
#include "sim/results/cause.h"

struct node_changes {
    struct change_log log;
    uint64_t read_to;      /* Nobody has seen the changes from here on. */
    enum cause *obstacles; /* By node: what keeps it from serving in full, or NO_CAUSE. */
};

static inline void node_changes_add(struct node_changes *changes, uint32_t node)
{
    struct change_log *log = &changes->log;

    /* A finish and the starts that follow it are mostly on one node. */
    if (log->count == changes->read_to || log->ring[(log->count - 1) & log->mask] != node)
        change_log_add(log, node);
}

/* Has no node changed since `seen` was brought up to date? */
static inline bool node_changes_are_seen(const struct node_changes *changes, uint64_t seen)
{
    return seen == changes->log.count;
}

/* Returns the new value of `seen`, for a reader that has just looked at all that it minds. */
static inline uint64_t node_changes_mark_seen(struct node_changes *changes)
{
    return changes->read_to = changes->log.count;
}

static inline void node_changes_catch_up(struct node_changes *changes, uint64_t *seen,
                                         void (*refresh)(void *data, uint32_t node), void *data)
{
    change_log_catch_up(&changes->log, seen, refresh, data);
    node_changes_mark_seen(changes);
}

#endif
