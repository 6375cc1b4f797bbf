#include "sim/departures.h"

#include <glib.h>
#include <string.h>

#define CHILDREN 4 /* They fill one cache line. */
#define NO_SLOT UINT32_MAX

struct entry {
    int64_t at_ms;
    uint32_t pod;
    uint32_t slot;
};

struct slot {
    uint32_t shape; /* While the slot is free: the next free one. */
    uint32_t node;
    uint32_t device_count;
    struct mig_device only_device;
    struct mig_device *devices; /* If there are several. */
};

struct departures {
    struct entry *heap;
    struct slot *slots;
    size_t count;
    size_t slot_count;
    size_t capacity;
    uint32_t free_slot;
};

struct departures *departures_create(void)
{
    struct departures *queue = g_new0(struct departures, 1);

    queue->free_slot = NO_SLOT;
    return queue;
}

void departures_destroy(struct departures *queue)
{
    if (!queue)
        return;
    for (size_t i = 0; i < queue->slot_count; i++)
        g_free(queue->slots[i].devices);
    g_free(queue->slots);
    g_free(queue->heap);
    g_free(queue);
}

static bool leaves_before(struct entry a, struct entry b)
{
    return (a.at_ms < b.at_ms) | ((a.at_ms == b.at_ms) & (a.pod < b.pod));
}

static uint32_t claim_slot(struct departures *queue)
{
    uint32_t slot = queue->free_slot;

    if (slot != NO_SLOT) {
        queue->free_slot = queue->slots[slot].shape;
        return slot;
    }
    if (queue->slot_count == queue->capacity) {
        queue->capacity = MAX(64, 2 * queue->capacity);
        queue->slots = g_renew(struct slot, queue->slots, queue->capacity);
        queue->heap = g_renew(struct entry, queue->heap, queue->capacity);
    }
    queue->slots[queue->slot_count].devices = NULL;
    return (uint32_t)queue->slot_count++;
}

static void rise(struct entry *heap, size_t at, struct entry entry)
{
    for (; at && leaves_before(entry, heap[(at - 1) / CHILDREN]); at = (at - 1) / CHILDREN)
        heap[at] = heap[(at - 1) / CHILDREN];
    heap[at] = entry;
}

void departures_add(struct departures *queue, const struct departure *departure)
{
    const struct mig_decision *held = &departure->held;
    struct entry entry = {departure->at_ms, departure->pod, claim_slot(queue)};
    struct slot *slot = &queue->slots[entry.slot];

    slot->shape = departure->shape;
    slot->node = held->node;
    slot->device_count = held->device_count;
    if (held->device_count == 1) {
        slot->only_device = *held->devices;
    } else if (held->device_count) {
        slot->devices = g_renew(struct mig_device, slot->devices, held->device_count);
        memcpy(slot->devices, held->devices, held->device_count * sizeof *held->devices);
    }
    rise(queue->heap, queue->count++, entry);
}

int64_t departures_next_ms(const struct departures *queue)
{
    return queue->count ? queue->heap->at_ms : NO_DEPARTURE;
}

/* The last entry nearly always belongs at the bottom, so the hole goes all the way down first. */
static void remove_first(struct departures *queue)
{
    struct entry *heap = queue->heap;
    size_t count = --queue->count;
    size_t hole = 0;

    for (size_t first = 1; first < count; first = CHILDREN * hole + 1) {
        size_t best = first;

        if (first + CHILDREN <= count) {
            size_t left = first + leaves_before(heap[first + 1], heap[first]);
            size_t right = first + 2 + leaves_before(heap[first + 3], heap[first + 2]);

            best = left + (right - left) * leaves_before(heap[right], heap[left]);
        } else {
            for (size_t child = first + 1; child < count; child++)
                best = leaves_before(heap[child], heap[best]) ? child : best;
        }
        heap[hole] = heap[best];
        hole = best;
    }
    rise(heap, hole, heap[count]);
}

bool departures_take_due(struct departures *queue, int64_t now_ms, struct departure *out)
{
    if (!queue->count || queue->heap->at_ms > now_ms)
        return false;

    struct entry entry = *queue->heap;
    struct slot *slot = &queue->slots[entry.slot];

    *out = (struct departure){entry.at_ms,
                              entry.pod,
                              slot->shape,
                              {slot->node, slot->device_count,
                               slot->device_count == 1 ? &slot->only_device : slot->devices}};
    slot->shape = queue->free_slot;
    queue->free_slot = entry.slot;
    remove_first(queue);
    return true;
}
