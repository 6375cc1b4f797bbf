#include "sim/kueue/candidates.h"

static bool uses_any(const struct kueue_workload *workload, struct usage pairs)
{
    for (uint32_t i = 0; i < pairs.count; i++)
        if (usage_of(workload->usage, pairs.amounts[i].index))
            return true;
    return false;
}

static struct kueue_workload *seek(struct victim_search *search, const struct cluster_queue *queue,
                                   guint position)
{
    const struct quota_node *node = search->queue->node;
    enum preemption_policy policy = queue == search->queue ? node->within_queue : node->reclaim;
    struct search_place *place = search_place_of(search, queue->book);

    place->candidate = NULL;
    for (; policy != PREEMPT_NEVER && position < queue->admitted->len; position++) {
        struct kueue_workload *other = queue->admitted->pdata[position];

        if (!policy_allows(policy, search->preemptor, other)) {
            if (policy == PREEMPT_LOWER_PRIORITY ||
                other->key.priority > search->preemptor->key.priority)
                break;
        } else if (uses_any(other, search->shortage)) {
            place->candidate = other;
            place->position = position;
            break;
        }
    }
    return place->candidate;
}

struct kueue_workload *search_first_candidate(struct victim_search *search,
                                              const struct cluster_queue *queue)
{
    return seek(search, queue, 0);
}

struct kueue_workload *search_next_candidate(struct victim_search *search,
                                             const struct cluster_queue *queue)
{
    return seek(search, queue, search_place_of(search, queue->book)->position + 1);
}

static void enter(const struct kueue_workload *workload, int sign)
{
    book_enter(workload->line->queue->book, workload->usage, sign);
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
