#include "sim/kueue/line_tree.h"

static struct shape_line *summed(struct shape_line *line)
{
    line->before = line_tree_size(line->left);
    line->size = 1 + line->before + line_tree_size(line->right);
    line->knows_least = false;
    return line;
}

static void split(struct shape_line *tree, const struct queue_key *at, struct shape_line **before,
                  struct shape_line **after)
{
    if (!tree) {
        *before = *after = NULL;
    } else if (key_precedes(&tree->key, at)) {
        split(tree->right, at, &tree->right, after);
        *before = summed(tree);
    } else {
        split(tree->left, at, before, &tree->left);
        *after = summed(tree);
    }
}

static struct shape_line *joined(struct shape_line *before, struct shape_line *after)
{
    if (!before || !after)
        return before ? before : after;
    if (before->lot >= after->lot) {
        before->right = joined(before->right, after);
        return summed(before);
    }
    after->left = joined(before, after->left);
    return summed(after);
}

static struct shape_line **branch_to(struct shape_line *tree, const struct shape_line *line)
{
    return key_precedes(&line->key, &tree->key) ? &tree->left : &tree->right;
}

void line_tree_insert(struct shape_line **tree, struct shape_line *line)
{
    if (*tree && (*tree)->lot >= line->lot) {
        line_tree_insert(branch_to(*tree, line), line);
    } else {
        split(*tree, &line->key, &line->left, &line->right);
        *tree = line;
    }
    summed(*tree);
}

void line_tree_remove(struct shape_line **tree, struct shape_line *line)
{
    if (*tree == line) {
        *tree = joined(line->left, line->right);
    } else {
        line_tree_remove(branch_to(*tree, line), line);
        summed(*tree);
    }
}

void line_tree_touch(struct shape_line *tree, const struct shape_line *line)
{
    for (; tree != line; tree = *branch_to(tree, line))
        tree->knows_least = false;
}

uint32_t line_tree_rank(const struct shape_line *tree, const struct shape_line *line)
{
    uint32_t rank = 0;

    while (tree && tree != line) {
        if (key_precedes(&line->key, &tree->key)) {
            tree = tree->left;
        } else {
            rank += tree->before + 1;
            tree = tree->right;
        }
    }
    return tree ? rank + tree->before : rank;
}
