/* A tree of least lengths, which is wide since a long line does not stay in the cache. */
#include "sim/queue/run_lengths.h"

#define GONE INT64_MAX
#define CHILDREN 8
#define MOST_LEVELS 12
#define NOT_LISTED UINT32_MAX /* The position of a pod that never ends. */

struct run_lengths {
    int64_t shortest_ms;
    uint32_t count;
    uint32_t capacity;
    uint32_t level_count;
    uint32_t starts[MOST_LEVELS]; /* Of the levels in `tree`. The first has the pods' lengths. */
    int64_t *tree;
    struct run_length *pods;
    uint32_t *positions;
};

static void free_arrays(void *lengths)
{
    g_free(((struct run_lengths *)lengths)->pods);
    g_free(((struct run_lengths *)lengths)->tree);
}

struct run_lengths *run_lengths_create(struct arena *arena, uint32_t *positions)
{
    struct run_lengths *lengths = ARENA_MAKE(arena, struct run_lengths, .shortest_ms = GONE);

    lengths->positions = positions;
    return arena_own(arena, lengths, free_arrays);
}

static uint32_t branches_for(uint32_t children)
{
    return (children + CHILDREN - 1) / CHILDREN;
}

static void allocate(struct run_lengths *lengths, uint32_t most_pods)
{
    uint32_t size = 0;
    uint32_t width = most_pods;

    lengths->count = lengths->level_count = 0;
    lengths->capacity = CHILDREN * branches_for(most_pods);
    do {
        width = branches_for(width);
        lengths->starts[lengths->level_count++] = size;
        size += CHILDREN * width;
    } while (width > 1);
    lengths->pods = g_new(struct run_length, lengths->capacity);
    lengths->tree = g_new(int64_t, size);
    for (uint32_t at = 0; at < size; at++)
        lengths->tree[at] = GONE;
}

static void append(struct run_lengths *lengths, struct run_length pod, int64_t length_ms)
{
    uint32_t at = lengths->positions[pod.pod] = lengths->count++;

    lengths->pods[at] = pod;
    lengths->shortest_ms = MIN(lengths->shortest_ms, length_ms);
    for (uint32_t level = 0;
         level < lengths->level_count && length_ms < lengths->tree[lengths->starts[level] + at];
         level++, at /= CHILDREN)
        lengths->tree[lengths->starts[level] + at] = length_ms;
}

/* Drop the pods that are gone, and leave as much room again as the rest take. */
static void rebuild(struct run_lengths *lengths)
{
    struct run_lengths old = *lengths;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < old.count; i++)
        kept += old.tree[i] != GONE;
    allocate(lengths, 2 * kept + 1);
    for (uint32_t i = 0; i < old.count; i++)
        if (old.tree[i] != GONE)
            append(lengths, old.pods[i], old.tree[i]);
    free_arrays(&old);
}

void run_lengths_add(struct run_lengths *lengths, struct run_length pod, int64_t length_ms)
{
    lengths->positions[pod.pod] = NOT_LISTED;
    if (length_ms == GONE)
        return;
    if (lengths->count == lengths->capacity)
        rebuild(lengths);
    append(lengths, pod, length_ms);
}

void run_lengths_remove(struct run_lengths *lengths, uint32_t pod)
{
    uint32_t at = lengths->positions[pod];
    int64_t least_ms = GONE;

    if (at == NOT_LISTED)
        return;
    for (uint32_t level = 0; level < lengths->level_count; level++, at /= CHILDREN) {
        int64_t *siblings = &lengths->tree[lengths->starts[level] + at / CHILDREN * CHILDREN];

        if (siblings[at % CHILDREN] == least_ms)
            return;
        siblings[at % CHILDREN] = least_ms;
        for (size_t i = 0; i < CHILDREN; i++)
            least_ms = MIN(least_ms, siblings[i]);
    }
    lengths->shortest_ms = least_ms;
}

int64_t run_lengths_of(const struct run_lengths *lengths, uint32_t pod)
{
    return lengths->positions[pod] == NOT_LISTED ? GONE : lengths->tree[lengths->positions[pod]];
}

int64_t run_lengths_shortest_ms(const struct run_lengths *lengths)
{
    return lengths->shortest_ms;
}

const struct run_length *run_lengths_first_within(const struct run_lengths *lengths,
                                                  int64_t most_ms)
{
    uint32_t at = 0;

    if (lengths->shortest_ms > most_ms)
        return NULL;
    for (uint32_t level = lengths->level_count; level-- > 0;)
        for (at *= CHILDREN; lengths->tree[lengths->starts[level] + at] > most_ms;)
            at++;
    return &lengths->pods[at];
}
