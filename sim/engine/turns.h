/* A binary heap of numbered things by key, and then by number. It suits a search that takes the
 * branches of a tree in order. */
#ifndef SIM_ENGINE_TURNS_H
#define SIM_ENGINE_TURNS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct turn {
    uint64_t key;
    uint32_t number;
    uint32_t detail; /* For the owner. */
};

/* Start it zeroed, and g_free() its `heap`. */
struct turns {
    struct turn *heap;
    size_t count;
    size_t capacity;
};

static inline bool turn_is_before(const struct turn *a, const struct turn *b)
{
    return a->key != b->key ? a->key < b->key : a->number < b->number;
}

static inline void turns_add(struct turns *turns, struct turn turn)
{
    size_t at = turns->count++;

    if (at == turns->capacity) {
        turns->capacity = 2 * turns->capacity + 60;
        turns->heap = g_renew(struct turn, turns->heap, turns->capacity);
    }
    for (; at && turn_is_before(&turn, &turns->heap[(at - 1) / 2]); at = (at - 1) / 2)
        turns->heap[at] = turns->heap[(at - 1) / 2];
    turns->heap[at] = turn;
}

/* There must be one. */
static inline struct turn turns_take(struct turns *turns)
{
    struct turn *heap = turns->heap;
    struct turn first = *heap;
    size_t count = --turns->count;
    size_t at = 0;

    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && turn_is_before(&heap[child + 1], &heap[child]);
        if (!turn_is_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

#endif
