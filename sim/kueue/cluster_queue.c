#include "sim/kueue/cluster_queue.h"

/* Take a line out of the order, before its first workload changes. True if it is parked. */
static bool lift(struct shape_line *line)
{
    struct cluster_queue *queue = line->queue;
    bool is_parked = line->place == LINE_LATE;

    if (line->place == LINE_EMPTY)
        return *queue->wakes < line->parked_until;
    if (line->place == LINE_IN_ORDER) {
        is_parked = queue->parked == queue->lines->size ||
                    line_tree_rank(queue->lines, line) < queue->parked;
        queue->parked -= is_parked;
        line_tree_remove(&queue->lines, line);
    } else {
        line_tree_remove(is_parked ? &queue->late : &queue->early, line);
    }
    return is_parked;
}

/* A lone line beside parked ones is mostly admitted at once, so it stays out of their tree. */
static bool belongs_in_order(const struct shape_line *line, bool is_parked)
{
    const struct cluster_queue *queue = line->queue;

    if (is_parked)
        return line_tree_rank(queue->lines, line) <= queue->parked;
    if (queue->parked && !cluster_queue_has_head(queue))
        return false;
    return !queue->parked || line_tree_rank(queue->lines, line) >= queue->parked;
}

static void put_back(struct shape_line *line, bool is_parked)
{
    struct cluster_queue *queue = line->queue;

    queue->lookahead_version = 0;
    if (!line->first) {
        line->place = LINE_EMPTY;
        line->parked_until = *queue->wakes + is_parked;
        return;
    }
    line->key = line->first->key;
    if (belongs_in_order(line, is_parked)) {
        line->place = LINE_IN_ORDER;
        queue->parked += is_parked;
        queue->stays_hopeless = false;
        line_tree_insert(&queue->lines, line);
    } else {
        line->place = is_parked ? LINE_LATE : LINE_EARLY;
        line_tree_insert(is_parked ? &queue->late : &queue->early, line);
    }
}

/* New workloads belong near the end, and evicted ones near the front or the last one that was
 * added. That one halves the line, and the search goes in from both ends of a half. */
static struct kueue_workload *predecessor(const struct kueue_workload *workload)
{
    struct kueue_workload *front = workload->line->first;
    struct kueue_workload *back = workload->line->last;
    struct kueue_workload *latest = workload->line->latest;

    if (latest)
        *(key_precedes(&workload->key, &latest->key) ? &back : &front) = latest;
    for (; back && key_precedes(&workload->key, &back->key);
         back = back->previous, front = front->next)
        if (key_precedes(&workload->key, &front->key))
            return front->previous;
    return back;
}

void cluster_queue_add(struct kueue_workload *workload)
{
    struct shape_line *line = workload->line;
    struct kueue_workload *previous = predecessor(workload);
    bool is_parked = !previous && lift(line);

    line->latest = workload;
    workload->previous = previous;
    workload->next = previous ? previous->next : line->first;
    *(previous ? &previous->next : &line->first) = workload;
    *(workload->next ? &workload->next->previous : &line->last) = workload;
    if (!previous)
        put_back(line, is_parked);
}

void cluster_queue_remove(struct kueue_workload *workload)
{
    struct shape_line *line = workload->line;
    struct kueue_workload *previous = workload->previous;
    bool is_parked = !previous && lift(line);

    *(previous ? &previous->next : &line->first) = workload->next;
    *(workload->next ? &workload->next->previous : &line->last) = previous;
    if (line->latest == workload)
        line->latest = NULL;
    if (workload->key.is_sticky) {
        workload->key.is_sticky = false;
        line->queue->sticky = NULL;
    }
    if (!previous)
        put_back(line, is_parked);
}

void cluster_queue_make_sticky(struct kueue_workload *head)
{
    struct cluster_queue *queue = head->queue;
    struct kueue_workload *former = queue->sticky;
    bool is_parked;

    if (former == head)
        return;
    if (former) {
        cluster_queue_remove(former);
        cluster_queue_add(former);
    }
    is_parked = lift(head->line);
    head->key.is_sticky = true;
    queue->sticky = head;
    put_back(head->line, is_parked);
}

void cluster_queue_park_head(struct cluster_queue *queue)
{
    struct shape_line *line = queue->early ? cluster_queue_head_line(queue) : NULL;

    if (line && line->place == LINE_EARLY) {
        lift(line);
        put_back(line, true);
    } else {
        queue->parked++;
    }
}

void cluster_queue_park_many(struct cluster_queue *queue, uint32_t heads)
{
    queue->parked += MIN(heads, queue->lines->size - queue->parked);
}

static void merge(struct shape_line **apart)
{
    while (*apart) {
        struct shape_line *line = *apart;

        line_tree_remove(apart, line);
        put_back(line, false);
    }
}

void cluster_queue_wake(struct cluster_queue *queue)
{
    queue->parked = 0;
    queue->lookahead_version = 0;
    merge(&queue->early);
    merge(&queue->late);
}

struct kueue_workload *cluster_queue_first(const struct cluster_queue *queue)
{
    struct shape_line *trees[] = {queue->lines, queue->early, queue->late};
    struct kueue_workload *first = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        const struct shape_line *line = line_tree_at(trees[i], 0);

        if (line && (!first || key_precedes(&line->key, &first->key)))
            first = line->first;
    }
    return first;
}
