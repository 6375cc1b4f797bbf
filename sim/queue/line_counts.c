#include "sim/queue/line_counts.h"

#include "policies/support/bits.h"

static uint32_t count_of(const struct counted_line *tree)
{
    return tree ? tree->count : 0;
}

static struct counted_line *refresh(struct counted_line *line)
{
    line->count = 1 + count_of(line->children[0]) + count_of(line->children[1]);
    return line;
}

static bool is_above(const struct counted_line *a, const struct counted_line *b)
{
    return mix_bits(a->order) > mix_bits(b->order);
}

void line_counts_add(struct counted_line **tree, struct counted_line *line)
{
    struct counted_line *top = *tree;

    if (!top) {
        line->children[0] = line->children[1] = NULL;
        *tree = refresh(line);
        return;
    }

    bool side = line->order > top->order;

    line_counts_add(&top->children[side], line);
    if (top->children[side] == line && is_above(line, top)) {
        top->children[side] = line->children[!side];
        line->children[!side] = refresh(top);
        top = line;
    }
    *tree = refresh(top);
}

static struct counted_line *join(struct counted_line *earlier, struct counted_line *later)
{
    if (!earlier || !later)
        return earlier ? earlier : later;
    if (is_above(earlier, later)) {
        earlier->children[1] = join(earlier->children[1], later);
        return refresh(earlier);
    }
    later->children[0] = join(earlier, later->children[0]);
    return refresh(later);
}

void line_counts_remove(struct counted_line **tree, const struct counted_line *line)
{
    if (*tree == line) {
        *tree = join(line->children[0], line->children[1]);
        return;
    }
    line_counts_remove(&(*tree)->children[line->order > (*tree)->order], line);
    refresh(*tree);
}

static uint32_t count_before(const struct counted_line *tree, uint64_t order)
{
    uint32_t count = 0;

    for (; tree; tree = tree->children[tree->order < order])
        count += tree->order < order ? 1 + count_of(tree->children[0]) : 0;
    return count;
}

uint32_t line_counts_between(const struct counted_line *tree, uint64_t after, uint64_t before)
{
    return after < before ? count_before(tree, before) - count_before(tree, after + 1) : 0;
}
