#include "sim/kueue/candidates.h"

static bool holds_any(const struct tier *tier, struct usage pairs)
{
    for (uint32_t i = 0; i < pairs.count; i++)
        if (tier->held[pairs.amounts[i].index])
            return true;
    return false;
}

/* The first candidate in the place's tier from `other` on, or else in a later tier. */
static struct kueue_workload *seek(struct victim_search *search, const struct cluster_queue *queue,
                                   struct kueue_workload *other)
{
    const struct quota_node *node = search->queue->node;
    enum preemption_policy policy = queue == search->queue ? node->within_queue : node->reclaim;
    struct search_place *place = search_place_of(search, queue->book);

    for (;;) {
        for (; other; other = admitted_next(queue->admitted, other, search->shortage))
            if (policy_allows(policy, search->preemptor, other))
                return place->candidate = other;
        if (place->next_tier == queue->admitted->tier_count)
            return place->candidate = NULL;

        struct tier *tier = queue->admitted->tiers[place->next_tier++];

        if (tier->priority >= policy_ceiling(policy, search->preemptor))
            place->next_tier = queue->admitted->tier_count;
        else if (holds_any(tier, search->shortage))
            other = admitted_first(queue->admitted, tier, search->shortage);
    }
}

struct kueue_workload *search_first_candidate(struct victim_search *search,
                                              const struct cluster_queue *queue)
{
    search_place_of(search, queue->book)->next_tier = 0;
    return seek(search, queue, NULL);
}

struct kueue_workload *search_next_candidate(struct victim_search *search,
                                             const struct cluster_queue *queue)
{
    return seek(search, queue,
                admitted_next(queue->admitted, search_place_of(search, queue->book)->candidate,
                              search->shortage));
}

static void enter(const struct kueue_workload *workload, int sign)
{
    book_enter(workload->queue->book, workload->usage, sign);
}

void search_take(struct victim_search *search, struct kueue_workload *victim)
{
    if (search->victim_count == search->victim_capacity) {
        search->victim_capacity = 2 * search->victim_capacity + 16;
        search->victims =
            g_renew(struct kueue_workload *, search->victims, search->victim_capacity);
    }
    search->victims[search->victim_count++] = victim;
    enter(victim, -1);
}

void search_restore(struct victim_search *search)
{
    for (uint32_t i = 0; i < search->victim_count; i++)
        enter(search->victims[i], 1);
}

bool search_fits(const struct victim_search *search, bool may_borrow)
{
    const struct book *book = search->queue->book;

    for (uint32_t i = 0; !may_borrow && i < search->request.count; i++) {
        const struct account *account = &book->accounts[search->request.amounts[i].index];

        if (account->used + search->request.amounts[i].amount > account->quota)
            return false;
    }
    return book_has_room(book, search->request);
}

void search_trim(struct victim_search *search, bool may_borrow)
{
    for (uint32_t i = search->victim_count - 1; i-- > 0;) {
        enter(search->victims[i], 1);
        if (search_fits(search, may_borrow))
            search->victims[i] = search->victims[--search->victim_count];
        else
            enter(search->victims[i], -1);
    }
}
