#include "sim/queue/size_tree.h"

static size_t leaves_for(size_t lines)
{
    return lines > 1 ? (size_t)1 << g_bit_storage(lines - 1) : 1;
}

static bool varies(const struct branch *lines, size_t count, enum measure measure)
{
    for (size_t i = 1; i < count; i++)
        if (lines[i].least[measure] != lines->least[measure])
            return true;
    return false;
}

/* Hoare's selection: no line before `middle` is then larger than one from there on. */
static void split(struct branch *lines, gssize count, gssize middle, enum measure measure)
{
    for (gssize low = 0, high = count - 1; low < high;) {
        int64_t pivot = lines[low + (high - low) / 2].least[measure];
        gssize up = low;
        gssize down = high;

        while (up <= down) {
            while (lines[up].least[measure] < pivot)
                up++;
            while (lines[down].least[measure] > pivot)
                down--;
            if (up <= down) {
                struct branch larger = lines[up];

                lines[up++] = lines[down];
                lines[down--] = larger;
            }
        }
        low = down < middle ? up : low;
        high = middle < up ? down : high;
    }
}

/* The levels of the tree take turns among the measures in which their lines differ. */
static void arrange(struct branch *lines, size_t count, unsigned turn)
{
    size_t half = leaves_for(count) / 2;

    for (unsigned at = turn; count > 2 && at < turn + MEASURES; at++) {
        if (varies(lines, count, at % MEASURES)) {
            split(lines, (gssize)count, (gssize)half, at % MEASURES);
            arrange(lines, half, at + 1);
            arrange(lines + half, count - half, at + 1);
            return;
        }
    }
}

void size_tree_arrange(struct branch *lines, size_t count)
{
    arrange(lines, count, 0);
}

struct size_tree size_tree_create(struct arena *arena, uint32_t lines)
{
    size_t leaves = leaves_for(lines);
    struct size_tree tree = {ARENA_NEW(arena, struct branch, 2 * leaves), (uint32_t)leaves};

    for (size_t at = 0; at < 2 * leaves; at++)
        tree.branches[at] = (struct branch)EMPTY_BRANCH;
    return tree;
}

/* Field by field, since copying a structure that has just been written would stall. */
void size_tree_set(const struct size_tree *tree, uint32_t leaf, struct branch line)
{
    uint64_t order = line.order;
    uint32_t first = line.line;
    int64_t cpu = line.least[MEASURE_CPU];
    int64_t memory = line.least[MEASURE_MEMORY];
    int64_t other = line.least[MEASURE_OTHER];

    for (size_t at = tree->leaves + leaf; at; at /= 2) {
        struct branch *own = &tree->branches[at];
        const struct branch *sibling = &tree->branches[at ^ 1];

        if (own->order == order && own->line == first && own->least[MEASURE_CPU] == cpu &&
            own->least[MEASURE_MEMORY] == memory && own->least[MEASURE_OTHER] == other)
            return;
        own->order = order;
        own->line = first;
        own->least[MEASURE_CPU] = cpu;
        own->least[MEASURE_MEMORY] = memory;
        own->least[MEASURE_OTHER] = other;
        first = sibling->order < order ? sibling->line : first;
        order = MIN(order, sibling->order);
        cpu = MIN(cpu, sibling->least[MEASURE_CPU]);
        memory = MIN(memory, sibling->least[MEASURE_MEMORY]);
        other = MIN(other, sibling->least[MEASURE_OTHER]);
    }
}
