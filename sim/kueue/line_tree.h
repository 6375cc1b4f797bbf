/* Lines in the order of their first workloads, as a treap. NULL is the empty tree. A line's key
 * must not change while it is in one. */
#ifndef SIM_KUEUE_LINE_TREE_H
#define SIM_KUEUE_LINE_TREE_H

#include "sim/kueue/workload.h"

void line_tree_insert(struct shape_line **tree, struct shape_line *line);
void line_tree_remove(struct shape_line **tree, struct shape_line *line);

/* Have the lines above this one forget what they know of their subtrees. */
void line_tree_touch(struct shape_line *tree, const struct shape_line *line);

/* How many lines come before `line`, which need not be in the tree. */
uint32_t line_tree_rank(const struct shape_line *tree, const struct shape_line *line);

static inline uint32_t line_tree_size(const struct shape_line *tree)
{
    return tree ? tree->size : 0;
}

/* NULL past the end. */
static inline struct shape_line *line_tree_at(struct shape_line *tree, uint32_t rank)
{
    while (tree) {
        uint32_t before = tree->before;

        if (rank == before)
            break;
        if (rank < before) {
            tree = tree->left;
        } else {
            rank -= before + 1;
            tree = tree->right;
        }
    }
    return tree;
}

#endif
