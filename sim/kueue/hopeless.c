#include "sim/kueue/hopeless.h"

#include "sim/kueue/reach.h"

#define UNWATCHED INT64_MAX

struct known_reach {
    uint64_t stamp;
    int64_t amount;
};

struct lookahead {
    struct kueue *kueue;
    struct cluster_queue *queue;
    const struct kueue_workload *workload; /* The lines still to come do not outrank it. */
    uint64_t stamp;
    bool notes_thresholds;
    struct known_reach *reaches; /* By cell of the queue. */
};

struct lookahead *lookahead_create(struct kueue *kueue)
{
    uint32_t cells = 0;

    for (uint32_t n = 0; n < kueue->books.count; n++)
        cells = MAX(cells, kueue->queues[n].cell_count);
    return ARENA_MAKE(kueue->arena, struct lookahead, .kueue = kueue,
                      .reaches = ARENA_NEW(kueue->arena, struct known_reach, cells));
}

/* Until the look is over, the thresholds are only what was lacking. */
static void note_lack(struct usage *lacks, uint32_t pair, int64_t lack)
{
    uint32_t at = 0;

    while (at < lacks->count && lacks->amounts[at].index != pair)
        at++;
    if (at == lacks->count)
        lacks->amounts[lacks->count++] = (struct quota_amount){pair, lack};
    lacks->amounts[at].amount = MIN(lacks->amounts[at].amount, lack);
}

static inline bool is_in_reach(struct lookahead *lookahead, uint32_t cell, int64_t amount)
{
    struct known_reach *known = &lookahead->reaches[cell];

    if (known->stamp != lookahead->stamp)
        *known = (struct known_reach){lookahead->stamp,
                                      reach_of(lookahead->kueue->reach, lookahead->queue,
                                               lookahead->workload, lookahead->queue->pairs[cell])};
    if (amount > known->amount && lookahead->notes_thresholds)
        note_lack(&lookahead->queue->thresholds, lookahead->queue->pairs[cell],
                  amount - known->amount);
    return amount <= known->amount;
}

static bool is_any_in_reach(struct lookahead *lookahead, const int64_t *amounts)
{
    for (uint32_t cell = 0; cell < lookahead->queue->cell_count; cell++)
        if (amounts[cell] != UNWATCHED && is_in_reach(lookahead, cell, amounts[cell]))
            return true;
    return false;
}

/* A line that has never been found hopeless watches nothing, and is always looked at. */
static void sum_up(struct lookahead *lookahead, struct shape_line *tree)
{
    uint32_t cells = lookahead->queue->cell_count;
    struct shape_line *children[] = {tree->left, tree->right};

    tree->knows_least = true;
    tree->has_unwatched = !tree->is_watching;
    for (uint32_t cell = 0; cell < cells; cell++)
        tree->least[cell] = tree->watched[cell];
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        if (!children[i])
            continue;
        if (!children[i]->knows_least)
            sum_up(lookahead, children[i]);
        tree->has_unwatched |= children[i]->has_unwatched;
        for (uint32_t cell = 0; cell < cells; cell++)
            tree->least[cell] = MIN(tree->least[cell], children[i]->least[cell]);
    }
}

/* Whether each flavor has a request out of reach. If `watched` is given, those are entered in it.
 */
static bool is_choice_hopeless(struct lookahead *lookahead, const struct flavor_choice *choice,
                               int64_t *watched)
{
    const struct quota_amount *end = choice->requests + choice->request_count;

    for (uint32_t place = 0; place < choice->given->flavor_count; place++) {
        uint32_t first_cell = choice->first_cell + place * choice->given->resource_count;
        const struct quota_amount *request = choice->requests;

        if (choice_bars(choice, place))
            continue;
        while (request < end &&
               is_in_reach(lookahead, first_cell + request->index, request->amount))
            request++;
        if (request == end)
            return false;
        if (watched)
            watched[first_cell + request->index] = request->amount;
    }
    return true;
}

static int64_t *clear_watches(struct lookahead *lookahead, struct shape_line *line)
{
    line->is_watching = true;
    for (uint32_t cell = 0; cell < lookahead->queue->cell_count; cell++)
        line->watched[cell] = UNWATCHED;
    line->knows_least = false;
    return line->watched;
}

static void bound_by(struct lookahead *lookahead, const struct kueue_workload *workload)
{
    const struct quota_node *node = lookahead->queue->node;

    if (!queue_preempts(lookahead->queue))
        return;
    if (node->within_queue == PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY ||
        workload->key.priority != lookahead->workload->key.priority)
        lookahead->stamp++;
    lookahead->workload = workload;
}

static bool is_line_hopeless(struct lookahead *lookahead, struct shape_line *line)
{
    if (line->is_watching && !is_any_in_reach(lookahead, line->watched))
        return true;
    if (line->uncovered_set == 0 && line->spec->set_count > 0) {
        clear_watches(lookahead, line);
        return true;
    }
    bound_by(lookahead, line->first);
    for (uint32_t c = 0; c < line->choice_count; c++) {
        const struct flavor_choice *choice = &line->choices[c];

        /* Another choice among several flavors could leave a cursor. */
        if (line->open_choices == (choice->given->flavor_count > 1) &&
            is_choice_hopeless(lookahead, choice, NULL))
            return is_choice_hopeless(lookahead, choice, clear_watches(lookahead, line));
    }
    return false;
}

/* The rank of the first line, from that rank on, that is not known to be hopeless; or the size. */
static uint32_t first_hopeful(struct lookahead *lookahead, struct shape_line *tree, uint32_t from)
{
    uint32_t before = tree->before;
    uint32_t rank = before;

    if (!tree->knows_least)
        sum_up(lookahead, tree);
    if (!tree->has_unwatched && !is_any_in_reach(lookahead, tree->least))
        return tree->size;
    if (from < before) {
        rank = first_hopeful(lookahead, tree->left, from);
        tree->knows_least &= tree->left->knows_least;
    }
    if (rank < before || (from <= before && !is_line_hopeless(lookahead, tree)))
        return rank;
    if (!tree->right)
        return tree->size;
    rank = first_hopeful(lookahead, tree->right, from > before ? from - before - 1 : 0);
    tree->knows_least &= tree->right->knows_least;
    return before + 1 + rank;
}

static void look_ahead(struct lookahead *lookahead, struct cluster_queue *queue)
{
    /* Without preemption all its workloads have the same reach, and none is sticky. */
    struct shape_line *head = queue_preempts(queue) || queue->node->is_strict
                                  ? line_tree_at(queue->lines, queue->parked)
                                  : queue->lines;

    lookahead->queue = queue;
    lookahead->workload = head->first;
    lookahead->stamp++;
    queue->lookahead_version = queue->family->version;
    if (queue->node->is_strict || head->key.is_sticky) {
        queue->first_hopeful = queue->parked + is_line_hopeless(lookahead, head);
        if (!head->knows_least)
            line_tree_touch(queue->lines, head);
        /* A sticky workload is out of rank, so it bounds nothing behind it. */
        if (queue->node->is_strict || queue->first_hopeful == queue->parked ||
            queue->first_hopeful == queue->lines->size)
            return;
        lookahead->workload = line_tree_at(queue->lines, queue->first_hopeful)->first;
        lookahead->stamp++;
    } else {
        queue->first_hopeful = queue->parked;
    }
    queue->first_hopeful = first_hopeful(lookahead, queue->lines, queue->first_hopeful);
}

/* A queue that may preempt needs a long look, and the next wakes would mostly find the same. */
static void look_and_remember(struct lookahead *lookahead, struct cluster_queue *queue)
{
    struct usage *thresholds = &queue->thresholds;

    lookahead->notes_thresholds = !queue->parked && queue_preempts(queue) &&
                                  reach_follows_available(lookahead->kueue->reach, queue);
    thresholds->count = 0;
    look_ahead(lookahead, queue);
    queue->stays_hopeless =
        lookahead->notes_thresholds && queue->first_hopeful == queue->lines->size;
    for (uint32_t i = 0; queue->stays_hopeless && i < thresholds->count; i++)
        thresholds->amounts[i].amount +=
            account_available(&queue->book->accounts[thresholds->amounts[i].index]);
}

static bool is_below_thresholds(const struct cluster_queue *queue)
{
    for (uint32_t i = 0; i < queue->thresholds.count; i++) {
        struct quota_amount threshold = queue->thresholds.amounts[i];

        if (account_available(&queue->book->accounts[threshold.index]) >= threshold.amount)
            return false;
    }
    return true;
}

uint32_t hopeless_heads(struct lookahead *lookahead, struct cluster_queue *queue)
{
    if (queue->early || queue->cursors)
        return 0;
    if (queue->stays_hopeless && is_below_thresholds(queue))
        return ALL_HOPELESS;
    if (queue->lookahead_version != queue->family->version || queue->first_hopeful < queue->parked)
        look_and_remember(lookahead, queue);
    if (queue->node->is_strict)
        return queue->first_hopeful ? ALL_HOPELESS : 0;
    return queue->first_hopeful == queue->lines->size ? ALL_HOPELESS
                                                      : queue->first_hopeful - queue->parked;
}
