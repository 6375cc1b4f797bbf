/* The waiting pods of one line, and their cause. */
#ifndef SIM_CAUSES_LINE_WAITS_H
#define SIM_CAUSES_LINE_WAITS_H

#include "sim/engine/state.h"
#include "sim/supply/supplies.h"

struct line_waits {
    uint32_t line;
    uint32_t parts_present;     /* Those that have a pod waiting. Others may have finished. */
    struct pod_demand *demands; /* One for each part. */
    struct family *family;
    struct pinned_line *pinned; /* Or NULL. */
    bool is_stale;              /* Its family's tree has yet to learn of a change. */
    struct cause_times clock;   /* How long each cause has held for it alone. */

    /* For a lone pod that minds its peers: where it fitted, or MIG_NO_NODE, as of these counts. */
    uint32_t fitting_node;
    uint64_t seen_changes;
    uint64_t seen_peer_changes;
};

struct all_lines {
    const struct engine *engine;
    struct line_waits **of_line; /* NULL until a pod of it waits. */
    uint32_t *waiting;           /* Pods, by their shape's `first_alike`. */
    uint32_t *leaves;            /* By line, in the trees that are built. */
};

static inline void cause_times_add(struct cause_times *sum, const struct cause_times *times,
                                   double sign)
{
    for (enum cause cause = 0; cause < CAUSES; cause++)
        sum->ms[cause] += sign * times->ms[cause];
}

/* By its `demands` and its peers. CAUSE_QUEUE stands for "it fits", here and below. */
enum cause line_cause(const struct all_lines *all, struct line_waits *own);

/* The same for a line that need not have a pod waiting. */
enum cause line_cause_afresh(struct supplies *supplies, uint32_t line);

#endif
