#include "sim/kueue/classic_victims.h"

/* Whether the queue, and each cohort above it up to `side`, borrows a pair that is short. */
static bool borrows_up_to(const struct victim_search *search, const struct book *book,
                          const struct book *side)
{
    for (; book_borrows_any(book, search->shortage); book = book->parent)
        if (book == side)
            return true;
    return false;
}

static bool is_within_quota(const struct victim_search *search, const struct book *at)
{
    for (uint32_t i = 0; i < search->request.count; i++) {
        uint32_t pair = search->request.amounts[i].index;
        int64_t amount = search->request.amounts[i].amount;

        for (const struct book *book = search->queue->book; book != at; book = book->parent)
            amount = MAX(0, amount - account_spare(&book->accounts[pair]));
        if (at->accounts[pair].used + amount > at->accounts[pair].quota)
            return false;
    }
    return true;
}

static bool is_owed_within(const struct victim_search *search, const struct book *cohort)
{
    for (const struct book *book = search->queue->book; book != cohort; book = book->parent)
        if (is_within_quota(search, book))
            return true;
    return false;
}

/* Mark the other queues that have candidates; and say if there are any, and any that are owed. */
static bool survey(struct victim_search *search, bool *any_owed)
{
    const struct queue_family *family = search->queue->family;
    bool any = false;

    for (uint32_t q = 0; q < family->queue_count; q++) {
        const struct cluster_queue *queue = family->queues[q];
        struct search_place *place = search_place_of(search, queue->book);

        place->is_spent = true;
        if (queue == search->queue || !book_borrows_any(queue->book, search->shortage))
            continue;
        place->side = book_side(queue->book, search->queue->book);
        if (!borrows_up_to(search, queue->book, place->side) ||
            !search_first_candidate(search, queue))
            continue;
        place->is_spent = false;
        place->is_owed = is_owed_within(search, place->side->parent);
        *any_owed |= place->is_owed;
        any = true;
    }
    return any;
}

static bool is_open_to_borrowers(const struct victim_search *search,
                                 const struct kueue_workload *candidate)
{
    const struct quota_node *node = search->queue->node;

    return node->preempts_to_borrow && candidate->key.priority < search->preemptor->key.priority &&
           candidate->key.priority <= node->most_priority_to_borrow;
}

/* The first candidate in other queues that may still be taken, or NULL. */
static struct kueue_workload *next_elsewhere(struct victim_search *search, bool may_borrow)
{
    const struct queue_family *family = search->queue->family;
    const struct search_place *best = NULL;

    for (uint32_t q = 0; q < family->queue_count; q++) {
        const struct book *book = family->queues[q]->book;
        const struct search_place *place = search_place_of(search, book);

        if (place->is_spent || !place->candidate || !borrows_up_to(search, book, place->side))
            continue;
        if (may_borrow && !place->is_owed && !is_open_to_borrowers(search, place->candidate))
            continue;
        if (!best || (best->is_owed != place->is_owed
                          ? place->is_owed
                          : workload_goes_first(place->candidate, best->candidate)))
            best = place;
    }
    return best ? best->candidate : NULL;
}

static bool attempt(struct victim_search *search, bool may_borrow)
{
    const struct queue_family *family = search->queue->family;
    const struct search_place *own = search_place_of(search, search->queue->book);
    bool looks_elsewhere = search->queue->node->reclaim != PREEMPT_NEVER;

    for (uint32_t q = 0; looks_elsewhere && q < family->queue_count; q++)
        if (!search_place_of(search, family->queues[q]->book)->is_spent)
            search_first_candidate(search, family->queues[q]);
    search_first_candidate(search, search->queue);
    for (;;) {
        struct kueue_workload *victim = looks_elsewhere ? next_elsewhere(search, may_borrow) : NULL;

        looks_elsewhere = victim;
        victim = victim ? victim : own->candidate;
        if (!victim)
            break;
        search_take(search, victim);
        if (search_fits(search, may_borrow)) {
            search_trim(search, may_borrow);
            return true;
        }
        search_next_candidate(search, victim->queue);
    }
    search_restore(search);
    search->victim_count = 0;
    return false;
}

static bool has_used_up_a_short_pair(const struct victim_search *search)
{
    for (uint32_t i = 0; i < search->shortage.count; i++) {
        const struct account *account =
            &search->queue->book->accounts[search->shortage.amounts[i].index];

        if (account->used >= account->quota)
            return true;
    }
    return false;
}

bool find_classic_victims(struct victim_search *search)
{
    const struct quota_node *node = search->queue->node;
    bool any_owed = false;
    bool any_elsewhere = node->reclaim != PREEMPT_NEVER && survey(search, &any_owed);
    bool borrows_first = node->preempts_to_borrow || any_owed;

    if (!any_elsewhere || (!node->preempts_to_borrow && has_used_up_a_short_pair(search)))
        return attempt(search, true);
    return attempt(search, borrows_first) || attempt(search, !borrows_first);
}
