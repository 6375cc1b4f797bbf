/* Lines by their places in the queue, for counting those in a stretch of it. It is a treap. */
#ifndef SIM_QUEUE_LINE_COUNTS_H
#define SIM_QUEUE_LINE_COUNTS_H

#include <stdint.h>

/* NULL is the empty tree. The owner sets `order`, and only while it is in no tree. */
struct counted_line {
    uint64_t order;
    uint32_t count; /* Of its branch. */
    struct counted_line *children[2];
};

void line_counts_add(struct counted_line **tree, struct counted_line *line);
void line_counts_remove(struct counted_line **tree, const struct counted_line *line);

uint32_t line_counts_between(const struct counted_line *tree, uint64_t after, uint64_t before);

#endif
