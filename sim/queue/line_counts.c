#include "sim/queue/line_counts.h"

#include "policies/support/bits.h"

static struct counted_line *refresh(struct counted_line *line)
{
    line->count = 1;
    line->least = line->most = line->size;
    for (size_t side = 0; side < 2; side++) {
        const struct counted_line *child = line->children[side];

        if (!child)
            continue;
        line->count += child->count;
        line->least.cpu_milli = MIN(line->least.cpu_milli, child->least.cpu_milli);
        line->least.memory_bytes = MIN(line->least.memory_bytes, child->least.memory_bytes);
        line->most.cpu_milli = MAX(line->most.cpu_milli, child->most.cpu_milli);
        line->most.memory_bytes = MAX(line->most.memory_bytes, child->most.memory_bytes);
    }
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

/* The flags say that the whole branch is known to be within that bound. */
static uint32_t count(const struct counted_line *tree, const struct line_query *query,
                      bool is_after, bool is_before)
{
    if (!tree || !query->admits(query->data, tree->least))
        return 0;
    if (is_after && is_before && query->admits(query->data, tree->most))
        return tree->count;
    if (tree->order <= query->after)
        return count(tree->children[1], query, is_after, is_before);
    if (tree->order >= query->before)
        return count(tree->children[0], query, is_after, is_before);
    return count(tree->children[0], query, is_after, true) +
           query->admits(query->data, tree->size) +
           count(tree->children[1], query, true, is_before);
}

uint32_t line_counts_find(const struct counted_line *tree, const struct line_query *query)
{
    return count(tree, query, false, false);
}
