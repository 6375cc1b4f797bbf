/* The order in which a cycle handles its heads. Each cohort passes up the best that its children
 * offer: by borrow level, or under fair sharing by the share that the child would have. */
#ifndef SIM_KUEUE_KNOCKOUT_H
#define SIM_KUEUE_KNOCKOUT_H

#include "sim/kueue/nomination.h"

struct knockout *knockout_create(struct kueue *kueue); /* In its arena. */

/* The heads are of one family. */
void knockout_start(struct knockout *knockout, struct nomination **heads, uint32_t count);

/* The next head, of which there must be one. What the last has booked counts. */
struct nomination *knockout_next(struct knockout *knockout);

#endif
