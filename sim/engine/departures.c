#include "sim/engine/departures.h"

#include <stdlib.h>
#include <string.h>

#include "policies/support/prefetch.h"
#include "sim/engine/state.h"
#include "sim/engine/turns.h"

#define CHILDREN ((size_t)4)
/* So that siblings start at a multiple of CHILDREN, in one cache line. */
#define ROOT (CHILDREN - 1)
#define FEW_ENTRIES 128 /* With more, the first four levels are full. */
#define NO_SLOT UINT32_MAX

union slot {
    struct pod_record *pod; /* NULL once it is cancelled, until it comes to the top of the heap. */
    uint32_t next_free;
};

struct departures {
    int64_t *times_ms; /* The heap. Unused places hold NO_END. */
    uint32_t *slot_at;
    union slot *slots;
    size_t count;
    size_t cancelled;
    size_t slot_count;
    size_t capacity;
    uint32_t free_slot;
    bool has_postponed; /* Some pod ends later than its place in the heap says. */
    bool is_previewed;
};

static void *grow_aligned(void *old, size_t used, size_t count, size_t size)
{
    void *grown = aligned_alloc(CACHE_LINE, count * size);

    if (!grown)
        require_memory(MIG_NO_MEMORY);
    else if (used)
        memcpy(grown, old, used * size);
    free(old);
    return grown;
}

static void grow(struct departures *queue)
{
    size_t capacity = MAX(64, 2 * queue->capacity);
    size_t places = capacity + CACHE_LINE;
    size_t used = queue->capacity ? ROOT + queue->count : 0;

    queue->slots = g_renew(union slot, queue->slots, capacity);
    queue->slot_at = grow_aligned(queue->slot_at, used, places, sizeof *queue->slot_at);
    queue->times_ms = grow_aligned(queue->times_ms, used, places, sizeof *queue->times_ms);
    for (size_t at = ROOT + queue->count; at < places; at++)
        queue->times_ms[at] = NO_END;
    queue->capacity = capacity;
}

struct departures *departures_create(void)
{
    struct departures *queue = g_new0(struct departures, 1);

    queue->free_slot = NO_SLOT;
    grow(queue);
    return queue;
}

void departures_destroy(struct departures *queue)
{
    g_free(queue->slots);
    free(queue->slot_at);
    free(queue->times_ms);
    g_free(queue);
}

static uint32_t claim_slot(struct departures *queue)
{
    uint32_t slot = queue->free_slot;

    if (slot != NO_SLOT) {
        queue->free_slot = queue->slots[slot].next_free;
        return slot;
    }
    if (queue->slot_count == queue->capacity)
        grow(queue);
    return (uint32_t)queue->slot_count++;
}

static size_t parent_of(size_t at)
{
    return at / CHILDREN + ROOT - 1;
}

static size_t first_child_of(size_t at)
{
    return (at - ROOT + 1) * CHILDREN;
}

static void rise(struct departures *queue, size_t at, int64_t time_ms, uint32_t slot)
{
    for (; at > ROOT && time_ms < queue->times_ms[parent_of(at)]; at = parent_of(at)) {
        queue->times_ms[at] = queue->times_ms[parent_of(at)];
        queue->slot_at[at] = queue->slot_at[parent_of(at)];
    }
    queue->times_ms[at] = time_ms;
    queue->slot_at[at] = slot;
}

void departures_add(struct departures *queue, struct pod_record *pod)
{
    pod->departure = claim_slot(queue);
    queue->slots[pod->departure].pod = pod;
    rise(queue, ROOT + queue->count++, pod->listed_ms = pod->ends_ms, pod->departure);
}

int64_t departures_next_ms(const struct departures *queue)
{
    return queue->times_ms[ROOT];
}

/* Move the earliest child up, the first of equal ones, and return its place. Each child's number is
 * put below its time, so that no comparison needs a jump, which no processor could predict. */
static inline size_t raise_child(int64_t *times_ms, uint32_t *slot_at, size_t hole)
{
    size_t first = first_child_of(hole);
    uint64_t least = UINT64_MAX;

    for (size_t child = 0; child < CHILDREN; child++)
        least = MIN(least, (uint64_t)times_ms[first + child] * CHILDREN + child);
    times_ms[hole] = (int64_t)(least / CHILDREN);
    slot_at[hole] = slot_at[first + least % CHILDREN];
    return first + least % CHILDREN;
}

/* The last entry nearly always belongs at the bottom, so the hole goes all the way down first. */
static void remove_first(struct departures *queue)
{
    int64_t *times_ms = queue->times_ms;
    uint32_t *slot_at = queue->slot_at;
    size_t last = ROOT + --queue->count;
    int64_t last_ms = times_ms[last];
    size_t hole = ROOT;

    times_ms[last] = NO_END;
    if (last > FEW_ENTRIES) {
        size_t second = raise_child(times_ms, slot_at, hole);
        size_t third = raise_child(times_ms, slot_at, second);
        const struct pod_record *soon_due = queue->slots[slot_at[second]].pod;

        hole = raise_child(times_ms, slot_at, third);
        __builtin_prefetch(&queue->slots[slot_at[third]]);
        if (soon_due)
            pod_prefetch(soon_due);
    }
    while (first_child_of(hole) < last) {
        /* The next level is slow to reach, so ask for it before knowing which part of it. */
        size_t below = MIN(first_child_of(first_child_of(hole)), last);

        __builtin_prefetch(&times_ms[below]);
        __builtin_prefetch(&times_ms[below + 2 * CHILDREN]);
        __builtin_prefetch(&slot_at[below]);
        hole = raise_child(times_ms, slot_at, hole);
    }
    if (queue->count)
        rise(queue, hole, last_ms, slot_at[last]);
}

struct pod_record *departures_peek(const struct departures *queue)
{
    return queue->count ? queue->slots[queue->slot_at[ROOT]].pod : NULL;
}

static void free_first(struct departures *queue)
{
    queue->slots[queue->slot_at[ROOT]].next_free = queue->free_slot;
    queue->free_slot = queue->slot_at[ROOT];
    remove_first(queue);
}

/* Until the first place is of a pod that ends then. */
static void settle(struct departures *queue)
{
    while ((queue->cancelled || queue->has_postponed) && queue->count) {
        uint32_t slot = queue->slot_at[ROOT];
        struct pod_record *pod = queue->slots[slot].pod;

        if (!pod) {
            free_first(queue);
            queue->cancelled--;
        } else if (queue->has_postponed && pod->ends_ms != queue->times_ms[ROOT]) {
            remove_first(queue);
            rise(queue, ROOT + queue->count++, pod->listed_ms = pod->ends_ms, slot);
        } else {
            return;
        }
    }
}

/* Ends that move leave many cancelled places behind, far from the top. */
static void sweep(struct departures *queue)
{
    size_t end = ROOT + queue->count;

    queue->count = queue->cancelled = 0;
    for (size_t at = ROOT; at < end; at++) {
        uint32_t slot = queue->slot_at[at];
        struct pod_record *pod = queue->slots[slot].pod;
        int64_t time_ms = queue->times_ms[at];

        queue->times_ms[at] = NO_END;
        if (pod && queue->has_postponed && queue->is_previewed)
            time_ms = pod->listed_ms = pod->ends_ms;
        if (pod) {
            rise(queue, ROOT + queue->count++, time_ms, slot);
        } else {
            queue->slots[slot].next_free = queue->free_slot;
            queue->free_slot = slot;
        }
    }
}

void departures_cancel(struct departures *queue, const struct pod_record *pod)
{
    queue->slots[pod->departure].pod = NULL;
    if (++queue->cancelled > queue->count / 2 + CHILDREN * CHILDREN)
        sweep(queue);
    settle(queue);
}

/* Pods that share a device have their ends moved to and fro. One whose end moves later keeps its
 * place until that comes to the top, and so does one whose end comes back part of the way. */
void departures_move(struct departures *queue, struct pod_record *pod)
{
    if (pod->ends_ms >= pod->listed_ms && !queue->is_previewed) {
        queue->has_postponed = true;
        if (pod->listed_ms == queue->times_ms[ROOT])
            settle(queue);
        return;
    }
    departures_cancel(queue, pod);
    departures_add(queue, pod);
}

struct pod_record *departures_take_due(struct departures *queue, int64_t now_ms)
{
    struct pod_record *pod = departures_next_ms(queue) > now_ms ? NULL : departures_peek(queue);

    if (pod) {
        free_first(queue);
        settle(queue);
    }
    return pod;
}

static void add_to_frontier(const struct departures *queue, struct turns *frontier, size_t at)
{
    __builtin_prefetch(&queue->slots[queue->slot_at[at]]);
    turns_add(frontier, (struct turn){(uint64_t)queue->times_ms[at], (uint32_t)at, 0});
}

void departures_preview(struct departures *queue, bool (*visit)(void *data, struct pod_record *pod),
                        void *data)
{
    struct turns frontier = {0}; /* Of places in the heap, by time. */

    /* The heap must now be in the true order, and stay so. */
    queue->is_previewed = true;
    if (queue->has_postponed)
        sweep(queue);
    queue->has_postponed = false;
    if (queue->count)
        add_to_frontier(queue, &frontier, ROOT);
    while (frontier.count) {
        size_t at = turns_take(&frontier).number;
        struct pod_record *pod = queue->slots[queue->slot_at[at]].pod;

        if (pod)
            pod_prefetch(pod);
        for (size_t child = first_child_of(at);
             child < MIN(first_child_of(at) + CHILDREN, ROOT + queue->count); child++)
            add_to_frontier(queue, &frontier, child);
        if (pod && !visit(data, pod))
            break;
    }
    g_free(frontier.heap);
}
