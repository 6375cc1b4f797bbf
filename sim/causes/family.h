/* Lines that differ only in CPU, memory and priority. A larger pod never fits where a smaller one
 * does not, so if the smallest and the largest of some lines have the same cause, all of them have.
 * Then one clock counts for all. Otherwise a k-d tree halves them, until that holds for each half.
 */
#ifndef SIM_CAUSES_FAMILY_H
#define SIM_CAUSES_FAMILY_H

#include "sim/causes/line_waits.h"

/* Its creator sets the first two members, and zeroes the rest. */
struct family {
    const struct all_lines *all;
    GArray *lines; /* Of uint32_t. They are the tree's leaves, once it is built. */

    uint32_t part_count;
    uint32_t busy_lines;
    uint32_t busy_sum;      /* Of their numbers, so the number itself if there is only one. */
    uint32_t partial_lines; /* Those with a part that has no pod waiting. */
    bool is_listed;         /* For its creator. */
    struct pod_demand *extremes;
    enum cause common_cause; /* Of all busy lines, as of `seen`; or NO_CAUSE. */
    uint32_t boxed_turns;
    uint64_t seen;
    uint64_t recounts;    /* Of its supply, as of `seen`. */
    bool may_keep_cause;  /* It depends on that supply alone. */
    uint32_t fitted_line; /* The only busy one, when it last had room, plus one. */
    uint32_t fitted_node;
    struct cause_times clock;

    bool may_count_by_fit;
    struct fit_clocks *fit_clocks; /* For many lines in place of the tree, where they can. */
    struct box *boxes;             /* NULL until the tree is built. */
    struct pod_demand *corners;
    GPtrArray *stale;
};

#endif
