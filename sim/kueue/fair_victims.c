/* The request is on the books during this search, since the shares include it. */
#include "sim/kueue/fair_victims.h"

static bool has_room(const struct victim_search *search)
{
    for (uint32_t i = 0; i < search->request.count; i++)
        if (account_available(&search->queue->book->accounts[search->request.amounts[i].index]) < 0)
            return false;
    return true;
}

static bool is_above_preemptor(const struct victim_search *search, const struct book *book)
{
    const struct book *own = search->queue->book;

    while (own && own != book)
        own = own->parent;
    return own;
}

/* Find each queue's first candidate under `book`. False if there is none. */
static bool survey(struct victim_search *search, struct book *book)
{
    struct search_place *place = search_place_of(search, book);
    const struct cluster_queue *queue = &search->kueue->queues[book->index];
    bool any = false;

    if (!book->node->is_cohort)
        any = (queue == search->queue ||
               (!book->node->inactive && book_borrows_any(book, search->shortage))) &&
              search_first_candidate(search, queue);
    for (uint32_t c = 0; c < book->child_count; c++)
        any |= survey(search, book->children[c]);
    place->set_aside = NULL;
    place->is_spent = !any;
    return any;
}

/* Make the workloads that were set aside the only candidates. */
static bool survey_set_aside(struct victim_search *search, const struct book *book)
{
    struct search_place *place = search_place_of(search, book);
    bool any = place->set_aside;

    for (uint32_t c = 0; c < book->child_count; c++)
        any |= survey_set_aside(search, book->children[c]);
    place->candidate = place->set_aside;
    place->is_spent = !any;
    return any;
}

/* Kueue decides between two cohorts at random. Here the one that is listed first stays. */
static bool wins_tie(const struct victim_search *search, const struct book *book,
                     const struct book *rival)
{
    if (book->node->is_cohort || rival->node->is_cohort)
        return !rival->node->is_cohort;
    if (book == search->queue->book || rival == search->queue->book)
        return rival == search->queue->book;
    return workload_goes_first(search_place_of(search, book)->candidate,
                               search_place_of(search, rival)->candidate);
}

static struct book *highest_child(struct victim_search *search, const struct book *cohort)
{
    struct book *best = NULL;

    for (uint32_t c = 0; c < cohort->child_count; c++) {
        struct book *child = cohort->children[c];
        double share;

        if (search_place_of(search, child)->is_spent)
            continue;
        share = book_share(child);
        if (share == 0 && !is_above_preemptor(search, child))
            continue;
        if (!best || share > best->share || (share == best->share && wins_tie(search, child, best)))
            best = child;
    }
    return best;
}

static struct cluster_queue *pick_queue(struct victim_search *search, struct book *top)
{
    struct book *book = top;

    while (!search_place_of(search, top)->is_spent) {
        struct book *child;

        if (!book->node->is_cohort)
            return &search->kueue->queues[book->index];
        child = highest_child(search, book);
        if (!child)
            search_place_of(search, book)->is_spent = true;
        book = child ? child : book->parent;
    }
    return NULL;
}

static bool is_below_initial_share(const struct victim_search *search, struct book *target)
{
    struct book *own = search->queue->book;

    return book_share(book_side(own, target)) < book_share(book_side(target, own));
}

static double share_without(struct book *side, struct book *queue, struct usage usage)
{
    double share;

    book_enter(queue, usage, -1);
    share = book_share(side);
    book_enter(queue, usage, 1);
    return share;
}

/* Every candidate holds at least so much of some pair that is short. */
static bool could_any_pass(const struct victim_search *search, struct book *side,
                           const struct cluster_queue *queue, double own_share)
{
    for (uint32_t i = 0; i < search->shortage.count; i++) {
        uint32_t pair = search->shortage.amounts[i].index;
        struct quota_amount least = {pair, queue->family->least_held[pair]};

        if (least.amount != NO_LIMIT &&
            own_share <= share_without(side, queue->book, (struct usage){&least, 1}))
            return true;
    }
    return false;
}

static struct kueue_workload *first_at_most_final_share(struct victim_search *search,
                                                        const struct cluster_queue *queue)
{
    struct book *side = book_side(queue->book, search->queue->book);
    double own_share = book_share(book_side(search->queue->book, queue->book));
    struct kueue_workload *candidate = search_place_of(search, queue->book)->candidate;
    int64_t too_much = NO_LIMIT; /* Of the first short pair: who holds this much fails. */
    uint32_t pair = search->shortage.amounts[0].index;

    if (own_share > book_share(side) || !could_any_pass(search, side, queue, own_share))
        return NULL;
    for (; candidate; candidate = search_next_candidate(search, queue)) {
        struct quota_amount held = {pair, usage_of(candidate->usage, pair)};

        if (held.amount >= too_much)
            continue;
        if (own_share <= share_without(side, queue->book, candidate->usage))
            break;
        if (own_share > share_without(side, queue->book, (struct usage){&held, 1}))
            too_much = held.amount;
    }
    return candidate;
}

/* The first of a queue's candidates that passes the first strategy, or NULL. */
static struct kueue_workload *first_to_pass(struct victim_search *search,
                                            const struct cluster_queue *queue)
{
    struct search_place *place = search_place_of(search, queue->book);
    struct kueue_workload *first = place->candidate;
    struct kueue_workload *passed;

    if (search->kueue->quotas->fair_strategies & AT_MOST_FINAL_SHARE)
        passed = first_at_most_final_share(search, queue);
    else
        passed = is_below_initial_share(search, queue->book) ? first : NULL;
    if (passed != first && !place->set_aside)
        place->set_aside = first;
    return passed;
}

static bool try_first_strategy(struct victim_search *search, struct book *top)
{
    bool is_within_quota = !book_borrows_any(search->queue->book, search->shortage);
    const struct cluster_queue *queue;

    survey(search, top);
    while ((queue = pick_queue(search, top))) {
        struct search_place *place = search_place_of(search, queue->book);
        struct kueue_workload *victim = queue == search->queue || is_within_quota
                                            ? place->candidate
                                            : first_to_pass(search, queue);

        if (victim) {
            search_take(search, victim);
            if (has_room(search))
                return true;
        }
        place->is_spent = !victim || !search_next_candidate(search, queue);
    }
    return false;
}

static bool try_second_strategy(struct victim_search *search, struct book *top)
{
    const struct cluster_queue *queue;

    survey_set_aside(search, top);
    while ((queue = pick_queue(search, top))) {
        struct search_place *place = search_place_of(search, queue->book);

        place->is_spent = true;
        if (is_below_initial_share(search, queue->book)) {
            search_take(search, place->candidate);
            if (has_room(search))
                return true;
        }
    }
    return false;
}

bool find_fair_victims(struct victim_search *search)
{
    struct cluster_queue *queue = search->queue;
    struct book *top = queue->node->reclaim == PREEMPT_NEVER ? queue->book : queue->family->root;
    bool has_second =
        search->kueue->quotas->fair_strategies == (AT_MOST_FINAL_SHARE | BELOW_INITIAL_SHARE);
    bool found;

    book_enter(queue->book, search->request, 1);
    found = try_first_strategy(search, top) || (has_second && try_second_strategy(search, top));
    book_enter(queue->book, search->request, -1);
    if (found) {
        search_trim(search, true);
    } else {
        search_restore(search);
        search->victim_count = 0;
    }
    return found;
}
