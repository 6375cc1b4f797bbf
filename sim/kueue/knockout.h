/* The order in which a cycle handles its heads. Each cohort passes up the best that its children
 * offer: by borrow level, or under fair sharing by the share that the child would have. */
#ifndef SIM_KUEUE_KNOCKOUT_H
#define SIM_KUEUE_KNOCKOUT_H

#include "sim/kueue/nomination.h"

/* A head as one cohort sees it. */
struct contender {
    struct standing standing;
    const struct shape_line *line;
};

static inline bool contender_beats(const struct contender *a, const struct contender *b)
{
    if (a->standing.level != b->standing.level)
        return a->standing.level < b->standing.level;
    if (a->standing.share != b->standing.share)
        return a->standing.share < b->standing.share;
    return key_outranks(&a->line->key, &b->line->key);
}

/* Under fair sharing, in its queue's own cohort. The second is for a line with a fixed usage. */
struct contender fair_contender(const struct nomination *head);
struct contender fixed_contender(struct shape_line *line);

struct knockout *knockout_create(struct kueue *kueue); /* In its arena. */

/* The heads are of one family. */
void knockout_start(struct knockout *knockout, struct nomination **heads, uint32_t count);

/* The next head, of which there must be one. What the last has booked counts. */
struct nomination *knockout_next(struct knockout *knockout);

#endif
