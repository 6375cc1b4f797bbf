/* A tournament tree over lines that ask for the same devices. Each branch knows the first of its
 * lines and the least that they need, so a search for the first line that fits some room passes
 * over whole branches. Similar lines are neighbours, as in a k-d tree, so few branches mislead it.
 */
#ifndef SIM_QUEUE_SIZE_TREE_H
#define SIM_QUEUE_SIZE_TREE_H

#include <stdbool.h>
#include <stdint.h>

#include "traces/input/arena.h"

#define NO_SHAPE UINT32_MAX
#define NO_ORDER UINT64_MAX

enum measure {
    MEASURE_CPU,
    MEASURE_MEMORY,
    MEASURE_OTHER, /* The owner's choice. */
    MEASURES
};

/* Of one line, or of all below a branch. */
struct branch {
    uint64_t order; /* Of `line`, which is the first. */
    int64_t least[MEASURES];
    uint32_t line;
};

#define EMPTY_BRANCH                                                                               \
    {                                                                                              \
        NO_ORDER, {INT64_MAX, INT64_MAX, INT64_MAX}, NO_SHAPE                                      \
    }

struct size_tree {
    struct branch *branches; /* The root is 1, and the children of n are 2n and 2n + 1. */
    uint32_t leaves;         /* Also the number of the first of them. */
};

/* Put lines into the order of their leaves. Only speed depends on it. */
void size_tree_arrange(struct branch *lines, size_t count);

struct size_tree size_tree_create(struct arena *arena, uint32_t lines); /* They are all empty. */
void size_tree_set(const struct size_tree *tree, uint32_t leaf, struct branch line);

/* The child that holds the branch's first line. The other is that ^ 1. */
static inline size_t size_tree_earlier_child(const struct size_tree *tree, size_t at)
{
    return 2 * at + (tree->branches[2 * at].order != tree->branches[at].order);
}

#endif
