#include "sim/kueue/holding.h"

void workload_start_waiting(struct kueue_workload *workload)
{
    struct cluster_queue *queue = workload->line->queue;

    workload->state = WORKLOAD_WAITING;
    cluster_queue_add(workload);
    if (!queue->node->inactive) {
        queue->family->waiting++;
        list_queue(queue);
    }
}

void workload_stop_waiting(struct kueue_workload *workload)
{
    struct cluster_queue *queue = workload->line->queue;

    workload->state = WORKLOAD_OUTSIDE;
    workload_set_cursor(workload, false);
    cluster_queue_remove(workload);
    if (!queue->node->inactive)
        queue->family->waiting--;
}

bool workload_goes_first(const struct kueue_workload *a, const struct kueue_workload *b)
{
    int order;

    if (a->key.priority != b->key.priority)
        return a->key.priority < b->key.priority;
    if (whole_second(a->admitted_ms) != whole_second(b->admitted_ms))
        return a->admitted_ms > b->admitted_ms;
    order = a->name == b->name ? 0 : g_strcmp0(a->name, b->name);
    if (order)
        return order < 0;
    return a->serial != b->serial ? a->serial < b->serial : a->key.sequence < b->key.sequence;
}

static guint place_among(const GPtrArray *admitted, const struct kueue_workload *workload)
{
    guint low = 0;
    guint high = admitted->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (admitted->pdata[middle] == workload)
            return middle;
        if (workload_goes_first(admitted->pdata[middle], workload))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* It leaves out the UID, so that a workload that is made anew after each eviction is known again.
 */
static uint64_t mark_of(const struct kueue_workload *workload)
{
    uint64_t mark = stir(stir(1, workload->line->spec->number), (uint64_t)workload->key.queued_ms);

    for (uint32_t c = 0; c < workload->line->choice_count; c++)
        mark = stir(mark, workload->flavors[c]);
    return stir(mark, (uint64_t)workload->admitted_ms);
}

void workload_take_quota(struct kueue_workload *workload, int64_t admitted_ms)
{
    struct cluster_queue *queue = workload->line->queue;

    workload->state = WORKLOAD_ADMITTED;
    workload->admitted_ms = admitted_ms;
    book_enter(queue->book, workload->usage, 1);
    queue->generation++;
    queue->family->version++;
    if (queue->admitted) {
        for (uint32_t i = 0; i < workload->usage.count; i++) {
            struct quota_amount held = workload->usage.amounts[i];
            int64_t *least = &queue->family->least_held[held.index];

            *least = held.amount ? MIN(*least, held.amount) : *least;
        }
        workload->mark = mark_of(workload);
        queue->family->admitted_hash += workload->mark;
        g_ptr_array_insert(queue->admitted, (gint)place_among(queue->admitted, workload), workload);
    }
}

void workload_release_quota(struct kueue_workload *workload)
{
    struct cluster_queue *queue = workload->line->queue;

    workload->state = WORKLOAD_OUTSIDE;
    book_enter(queue->book, workload->usage, -1);
    queue->generation++;
    queue->family->version++;
    queue->family->is_wake_due = true;
    if (queue->admitted) {
        queue->family->admitted_hash -= workload->mark;
        g_ptr_array_remove_index(queue->admitted, place_among(queue->admitted, workload));
    }
}
