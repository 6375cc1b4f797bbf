/* Lines by their places in the queue, for counting those in a stretch of it that are small enough.
 * It is a treap whose branches know their least and largest sizes. */
#ifndef SIM_QUEUE_LINE_COUNTS_H
#define SIM_QUEUE_LINE_COUNTS_H

#include "sim/supply/demand.h"

/* NULL is the empty tree. The owner sets the first two, and only while it is in no tree. */
struct counted_line {
    uint64_t order;
    struct pod_size size;
    struct pod_size least; /* These three are of its branch. */
    struct pod_size most;
    uint32_t count;
    struct counted_line *children[2];
};

void line_counts_add(struct counted_line **tree, struct counted_line *line);
void line_counts_remove(struct counted_line **tree, const struct counted_line *line);

struct line_query {
    uint64_t after;
    uint64_t before;
    bool (*admits)(const void *data, struct pod_size size); /* And then every smaller size. */
    const void *data;
};

uint32_t line_counts_find(const struct counted_line *tree, const struct line_query *query);

#endif
