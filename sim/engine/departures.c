#include "sim/engine/departures.h"

#include <glib.h>
#include <string.h>

#define CHILDREN ((size_t)4)
/* So that siblings start at a multiple of CHILDREN, in one cache line. */
#define ROOT (CHILDREN - 1)
#define NO_SLOT UINT32_MAX
/* In place of the pod, until the slot comes to the top of the heap. */
#define CANCELLED UINT32_MAX

struct slot {
    uint32_t shape; /* While the slot is free: the next free one. */
    uint32_t pod;
    uint32_t node;
    uint32_t device_count;
    struct mig_device only_device;
    struct mig_device *devices; /* If there are several. */
};

struct departures {
    int64_t *times_ms; /* The heap. Unused places hold NO_DEPARTURE. */
    uint32_t *slot_at;
    struct slot *slots;
    size_t count;
    size_t cancelled;
    size_t slot_count;
    size_t capacity;
    uint32_t free_slot;
};

static void grow(struct departures *queue)
{
    size_t capacity = MAX(64, 2 * queue->capacity);
    size_t places = ROOT + capacity + CHILDREN;

    queue->slots = g_renew(struct slot, queue->slots, capacity);
    queue->slot_at = g_renew(uint32_t, queue->slot_at, places);
    queue->times_ms = g_renew(int64_t, queue->times_ms, places);
    for (size_t at = ROOT + queue->count; at < places; at++)
        queue->times_ms[at] = NO_DEPARTURE;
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
    if (!queue)
        return;
    for (size_t i = 0; i < queue->slot_count; i++)
        g_free(queue->slots[i].devices);
    g_free(queue->slots);
    g_free(queue->slot_at);
    g_free(queue->times_ms);
    g_free(queue);
}

static uint32_t claim_slot(struct departures *queue)
{
    uint32_t slot = queue->free_slot;

    if (slot != NO_SLOT) {
        queue->free_slot = queue->slots[slot].shape;
        return slot;
    }
    if (queue->slot_count == queue->capacity)
        grow(queue);
    queue->slots[queue->slot_count].devices = NULL;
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

uint32_t departures_add(struct departures *queue, const struct departure *departure)
{
    const struct mig_decision *held = &departure->held;
    uint32_t number = claim_slot(queue);
    struct slot *slot = &queue->slots[number];

    slot->pod = departure->pod;
    slot->shape = departure->shape;
    slot->node = held->node;
    slot->device_count = held->device_count;
    if (held->device_count == 1) {
        slot->only_device = *held->devices;
    } else if (held->device_count) {
        slot->devices = g_renew(struct mig_device, slot->devices, held->device_count);
        memcpy(slot->devices, held->devices, held->device_count * sizeof *held->devices);
    }
    rise(queue, ROOT + queue->count++, departure->at_ms, number);
    return number;
}

int64_t departures_next_ms(const struct departures *queue)
{
    return queue->times_ms[ROOT];
}

/* The last entry nearly always belongs at the bottom, so the hole goes all the way down first.
 * The comparisons are arithmetic because no processor could predict them. */
static void remove_first(struct departures *queue)
{
    int64_t *times_ms = queue->times_ms;
    size_t last = ROOT + --queue->count;
    int64_t last_ms = times_ms[last];
    size_t hole = ROOT;

    times_ms[last] = NO_DEPARTURE;
    for (size_t first = first_child_of(hole); first < last; first = first_child_of(hole)) {
        /* The next level is slow to reach, so ask for it before knowing which part of it. */
        size_t below = MIN(first_child_of(first), last);

        __builtin_prefetch(&times_ms[below]);
        __builtin_prefetch(&times_ms[MIN(below + 3 * CHILDREN, last)]);
        __builtin_prefetch(&queue->slot_at[below]);

        size_t left = first + (times_ms[first + 1] < times_ms[first]);
        size_t right = first + 2 + (times_ms[first + 3] < times_ms[first + 2]);
        int64_t left_ms = MIN(times_ms[first], times_ms[first + 1]);
        int64_t right_ms = MIN(times_ms[first + 2], times_ms[first + 3]);
        size_t best = left + ((right - left) & -(size_t)(right_ms < left_ms));

        times_ms[hole] = MIN(left_ms, right_ms);
        queue->slot_at[hole] = queue->slot_at[best];
        hole = best;
    }
    if (queue->count) {
        rise(queue, hole, last_ms, queue->slot_at[last]);
        for (size_t next = first_child_of(ROOT); next < MIN(first_child_of(ROOT) + CHILDREN, last);
             next++)
            __builtin_prefetch(&queue->slots[queue->slot_at[next]]);
    }
}

static struct departure departure_at(const struct departures *queue, size_t at)
{
    struct slot *slot = &queue->slots[queue->slot_at[at]];

    return (struct departure){queue->times_ms[at],
                              slot->pod,
                              slot->shape,
                              {slot->node, slot->device_count,
                               slot->device_count == 1 ? &slot->only_device : slot->devices}};
}

bool departures_peek(const struct departures *queue, struct departure *out)
{
    if (queue->count)
        *out = departure_at(queue, ROOT);
    return queue->count;
}

static void free_first(struct departures *queue)
{
    queue->slots[queue->slot_at[ROOT]].shape = queue->free_slot;
    queue->free_slot = queue->slot_at[ROOT];
    remove_first(queue);
}

static void drop_cancelled(struct departures *queue)
{
    for (; queue->cancelled && queue->slots[queue->slot_at[ROOT]].pod == CANCELLED;
         queue->cancelled--)
        free_first(queue);
}

void departures_cancel(struct departures *queue, uint32_t handle)
{
    queue->slots[handle].pod = CANCELLED;
    queue->cancelled++;
    drop_cancelled(queue);
}

bool departures_take_due(struct departures *queue, int64_t now_ms, struct departure *out)
{
    if (departures_next_ms(queue) > now_ms || !departures_peek(queue, out))
        return false;
    free_first(queue);
    drop_cancelled(queue);
    return true;
}

static gint earlier_first(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    if (*(const int64_t *)a != *(const int64_t *)b)
        return *(const int64_t *)a < *(const int64_t *)b ? -1 : 1;
    return (a > b) - (a < b);
}

void departures_preview(const struct departures *queue,
                        bool (*visit)(void *data, const struct departure *departure), void *data)
{
    g_autoptr(GSequence) frontier = g_sequence_new(NULL); /* Of pointers into `times_ms`. */

    if (queue->count)
        g_sequence_append(frontier, &queue->times_ms[ROOT]);
    while (!g_sequence_is_empty(frontier)) {
        GSequenceIter *first = g_sequence_get_begin_iter(frontier);
        size_t at = (size_t)((int64_t *)g_sequence_get(first) - queue->times_ms);
        struct departure departure = departure_at(queue, at);

        if (departure.pod != CANCELLED && !visit(data, &departure))
            return;
        g_sequence_remove(first);
        for (size_t child = first_child_of(at);
             child < MIN(first_child_of(at) + CHILDREN, ROOT + queue->count); child++)
            g_sequence_insert_sorted(frontier, &queue->times_ms[child], earlier_first, NULL);
    }
}
