#include "sim/queue/run_lengths.h"

#include "traces/input/field.h"

#include <stdlib.h>

#define GONE INT64_MAX

struct entry {
    uint64_t order;
    uint32_t pod;
};

struct run_lengths {
    struct entry *entries;
    int64_t *shortest_ms; /* A tree whose root is 1. Entry i is at `leaves` + i. */
    size_t count;
    size_t leaves;
};

static void free_arrays(void *lengths)
{
    g_free(((struct run_lengths *)lengths)->entries);
    g_free(((struct run_lengths *)lengths)->shortest_ms);
}

struct run_lengths *run_lengths_create(struct arena *arena)
{
    return arena_own(arena, ARENA_NEW(arena, struct run_lengths, 1), free_arrays);
}

static void set_leaf(struct run_lengths *lengths, size_t position, int64_t length_ms)
{
    for (size_t at = lengths->leaves + position; at; at /= 2) {
        lengths->shortest_ms[at] = length_ms;
        length_ms = MIN(length_ms, lengths->shortest_ms[at ^ 1]);
    }
}

/* Drop the entries that are gone, and leave as much room again as the rest take. */
static void rebuild(struct run_lengths *lengths)
{
    struct run_lengths old = *lengths;
    size_t kept = 0;

    for (size_t i = 0; i < old.count; i++)
        kept += old.shortest_ms[old.leaves + i] != GONE;
    lengths->leaves = (size_t)2 << g_bit_storage(kept + 2);
    lengths->entries = g_new(struct entry, lengths->leaves);
    lengths->shortest_ms = g_new(int64_t, 2 * lengths->leaves);
    lengths->count = 0;
    for (size_t at = 0; at < 2 * lengths->leaves; at++)
        lengths->shortest_ms[at] = GONE;
    for (size_t i = 0; i < old.count; i++) {
        if (old.shortest_ms[old.leaves + i] != GONE) {
            lengths->entries[lengths->count] = old.entries[i];
            set_leaf(lengths, lengths->count++, old.shortest_ms[old.leaves + i]);
        }
    }
    g_free(old.entries);
    g_free(old.shortest_ms);
}

void run_lengths_add(struct run_lengths *lengths, uint64_t order, uint32_t pod, int64_t length_ms)
{
    if (lengths->count == lengths->leaves)
        rebuild(lengths);
    lengths->entries[lengths->count] = (struct entry){order, pod};
    set_leaf(lengths, lengths->count++, length_ms);
}

static int by_order(const void *order, const void *entry)
{
    uint64_t other = ((const struct entry *)entry)->order;

    return THREE_WAY(*(const uint64_t *)order, other);
}

void run_lengths_remove(struct run_lengths *lengths, uint64_t order)
{
    const struct entry *entry =
        bsearch(&order, lengths->entries, lengths->count, sizeof *entry, by_order);

    if (entry)
        set_leaf(lengths, (size_t)(entry - lengths->entries), GONE);
}

int64_t run_lengths_shortest_ms(const struct run_lengths *lengths)
{
    return lengths->shortest_ms[1];
}

bool run_lengths_first_within(const struct run_lengths *lengths, int64_t most_ms, uint32_t *pod)
{
    size_t at = 1;

    if (!lengths->count || lengths->shortest_ms[at] > most_ms)
        return false;
    while (at < lengths->leaves)
        at = 2 * at + (lengths->shortest_ms[2 * at] > most_ms);
    *pod = lengths->entries[at - lengths->leaves].pod;
    return true;
}
