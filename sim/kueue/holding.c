#include "sim/kueue/holding.h"

void workload_start_waiting(struct kueue_workload *workload)
{
    struct cluster_queue *queue = workload->queue;

    workload->state = WORKLOAD_WAITING;
    cluster_queue_add(workload);
    if (!queue->node->inactive) {
        queue->family->waiting++;
        list_queue(queue);
    }
}

void workload_stop_waiting(struct kueue_workload *workload)
{
    struct cluster_queue *queue = workload->queue;

    workload->state = WORKLOAD_OUTSIDE;
    workload_set_cursor(workload, false);
    cluster_queue_remove(workload);
    if (!queue->node->inactive)
        queue->family->waiting--;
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

void workload_count_usage(const struct kueue_workload *workload, int sign)
{
    struct cluster_queue *queue = workload->queue;

    book_enter(queue->book, workload->usage, sign);
    queue->generation++;
    queue->family->version++;
    if (!queue->admitted)
        return;
    admitted_count(queue->admitted, workload, sign);
    for (uint32_t i = 0; queue->stays_hopeless && i < queue->thresholds.count; i++)
        queue->stays_hopeless = !usage_of(workload->usage, queue->thresholds.amounts[i].index);
    for (uint32_t i = 0; sign > 0 && i < workload->usage.count; i++) {
        struct quota_amount held = workload->usage.amounts[i];
        int64_t *least = &queue->family->least_held[held.index];

        *least = held.amount ? MIN(*least, held.amount) : *least;
    }
}

void workload_take_quota(struct kueue_workload *workload, int64_t admitted_ms)
{
    struct cluster_queue *queue = workload->queue;

    workload->state = WORKLOAD_ADMITTED;
    workload->admitted_ms = admitted_ms;
    if (queue->admitted) {
        workload->mark = mark_of(workload);
        queue->family->admitted_hash += workload->mark;
        admitted_add(queue->admitted, workload);
    }
    workload_count_usage(workload, 1);
}

void workload_release_quota(struct kueue_workload *workload)
{
    struct cluster_queue *queue = workload->queue;

    workload->state = WORKLOAD_OUTSIDE;
    workload_count_usage(workload, -1);
    queue->family->is_wake_due = true;
    if (queue->admitted) {
        queue->family->admitted_hash -= workload->mark;
        admitted_remove(queue->admitted, workload);
    }
}
