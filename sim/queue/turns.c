#include "sim/queue/turns.h"

void turns_add(GArray *turns, struct turn turn)
{
    guint at = turns->len;

    g_array_append_val(turns, turn);

    struct turn *heap = (void *)turns->data;

    for (; at && turn.order < heap[(at - 1) / 2].order; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = turn;
}

bool turns_take(GArray *turns, struct turn *first)
{
    struct turn *heap = (void *)turns->data;
    guint at = 0;

    if (!turns->len)
        return false;
    *first = *heap;

    struct turn last = heap[--turns->len];

    for (guint child = 1; child < turns->len; at = child, child = 2 * at + 1) {
        child += child + 1 < turns->len && heap[child + 1].order < heap[child].order;
        if (last.order <= heap[child].order)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return true;
}
