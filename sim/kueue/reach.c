#include "sim/kueue/reach.h"

#include "sim/kueue/candidates.h"

#define EXACT_IN_DOUBLES 0x1p48 /* Below this, one unit more gives a higher share. */

/* What a queue's own candidates hold of a pair. */
struct own_victims {
    uint64_t generation;
    int32_t priority;
    int64_t second;
    int64_t cap;
    int64_t amount;
};

/* The highest share among a cohort's children that have a candidate. */
struct top_share {
    uint64_t version;
    uint32_t pair;
    int64_t below_priority;
    double share;
    bool falls; /* Each child with that share would lose some with any workload that holds the pair.
                 */
};

struct reach {
    struct kueue *kueue;
    struct own_victims *own; /* At [node * pair count + pair]. */
    struct top_share *tops;  /* By node. */
};

struct reach *reach_create(struct kueue *kueue)
{
    size_t count = kueue->books.count;

    return ARENA_MAKE(kueue->arena, struct reach, kueue,
                      ARENA_NEW(kueue->arena, struct own_victims, count * kueue->books.pair_count),
                      ARENA_NEW(kueue->arena, struct top_share, count));
}

static int64_t held_by_newer(struct tier *tier, const struct kueue_workload *workload,
                             uint32_t pair, int64_t cap)
{
    struct admitted *admitted = workload->queue->admitted;
    struct usage pairs = {&(struct quota_amount){pair, 0}, 1};
    int64_t amount = 0;

    for (const struct kueue_workload *other = admitted_first(admitted, tier, pairs);
         other && amount < MIN(cap, tier->held[pair]);
         other = admitted_next(admitted, other, pairs))
        if (policy_allows(PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY, workload, other))
            amount += usage_of(other->usage, pair);
    return amount;
}

/* It stops counting at what the queue's largest workload would need. */
static int64_t own_victims(struct reach *reach, const struct kueue_workload *workload,
                           uint32_t pair)
{
    const struct cluster_queue *queue = workload->queue;
    enum preemption_policy policy = queue->node->within_queue;
    const struct account *account = &queue->book->accounts[pair];
    struct own_victims *own =
        &reach->own[(size_t)queue->book->index * reach->kueue->books.pair_count + pair];
    struct own_victims now = {queue->generation, workload->key.priority, 0, queue->largest[pair],
                              0};

    if (policy == PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY)
        now.second = whole_second(workload->key.queued_ms);
    if (own->generation == now.generation && own->priority == now.priority &&
        own->second == now.second && own->cap == now.cap)
        return own->amount;
    for (uint32_t i = 0; i < queue->admitted->tier_count && now.amount < now.cap; i++) {
        struct tier *tier = queue->admitted->tiers[i];

        if (tier->priority >= policy_ceiling(policy, workload))
            break;
        now.amount += tier->priority < workload->key.priority
                          ? tier->held[pair]
                          : held_by_newer(tier, workload, pair, now.cap);
    }
    if (now.amount >= now.cap)
        now.amount = account->used;
    *own = now;
    return now.amount;
}

static bool has_candidate(const struct kueue *kueue, const struct book *book,
                          int64_t below_priority)
{
    const struct admitted *admitted = kueue->queues[book->index].admitted;

    for (uint32_t c = 0; c < book->child_count; c++)
        if (has_candidate(kueue, book->children[c], below_priority))
            return true;
    return admitted && admitted->tier_count && admitted->tiers[0]->priority < below_priority;
}

static bool falls_with(const struct book *book, uint32_t pair)
{
    const struct resource_span *span = book->dominant;

    return span && pair >= span->first && pair < span->end && !book->has_lending_limit_below &&
           account_borrows(&book->accounts[pair]) && span->lendable < EXACT_IN_DOUBLES;
}

static const struct top_share *top_share(struct reach *reach, const struct cluster_queue *queue,
                                         const struct book *cohort, uint32_t pair,
                                         int64_t below_priority)
{
    struct top_share *top = &reach->tops[cohort->index];

    /* Only `falls` depends on the pair, and only fair sharing reads it. */
    if (top->version == queue->family->version && top->below_priority == below_priority &&
        (top->pair == pair || !reach->kueue->quotas->fair_strategies))
        return top;
    *top = (struct top_share){queue->family->version, pair, below_priority, 0, true};
    for (uint32_t c = 0; c < cohort->child_count; c++) {
        struct book *child = cohort->children[c];
        double share = book_share(child);

        if (share == 0 || share < top->share || !has_candidate(reach->kueue, child, below_priority))
            continue;
        top->falls = (top->falls || share > top->share) && falls_with(child, pair);
        top->share = share;
    }
    return top;
}

/* The most that `book` could borrow of a pair and still pass a fair strategy against that share. */
static int64_t fair_loan(const struct book *book, uint32_t pair, const struct top_share *top)
{
    const struct resource_span *span = book->spans;
    double estimate;
    int64_t loan;

    while (pair >= span->end)
        span++;
    estimate = top->share * book->weight * span->lendable / 1000;
    if (span->lendable == 0 || !(estimate < EXACT_IN_DOUBLES))
        return span->lendable > 0 && estimate < (double)VAST_QUOTA / 2 ? (int64_t)(estimate * 1.001)
                                                                       : VAST_QUOTA;
    for (loan = (int64_t)estimate + 1; loan > 0; loan--) {
        double share = share_of_loan(book, span, loan);

        if (share < top->share || (share == top->share && !top->falls))
            break;
    }
    return loan;
}

/* Any workload of a borrower may be taken, and only to come within the queue's own quota. So who
 * borrows does not matter: if nobody does, that much is available anyway. */
static bool reclaims_plainly(const struct reach *reach, const struct cluster_queue *queue)
{
    return queue->node->reclaim == PREEMPT_ANY && !queue->node->preempts_to_borrow &&
           !queue->family->has_levels && !reach->kueue->quotas->fair_strategies;
}

bool reach_follows_available(const struct reach *reach, const struct cluster_queue *queue)
{
    return queue->node->reclaim == PREEMPT_NEVER || reclaims_plainly(reach, queue);
}

/* To take a victim elsewhere, some node on the workload's path must stay within its quota, or under
 * fair sharing within the share of a node beside it. */
static int64_t reach_elsewhere(struct reach *reach, const struct kueue_workload *workload,
                               uint32_t pair, int64_t own)
{
    const struct cluster_queue *queue = workload->queue;
    bool is_fair = reach->kueue->quotas->fair_strategies;
    int64_t below = policy_ceiling(queue->node->reclaim, workload);
    int64_t open_below =
        MIN(workload->key.priority, (int64_t)queue->node->most_priority_to_borrow + 1);
    int64_t most_within = 0;
    int64_t most = 0;

    for (const struct book *book = queue->book; book->parent; book = book->parent) {
        const struct account *account = &book->accounts[pair];
        int64_t within = own + account->quota - account->used;
        const struct top_share *top = top_share(reach, queue, book->parent, pair, below);

        own += account_spare(account);
        most_within = MAX(most_within, within);
        if (top->share == 0)
            continue;
        most = MAX(most, most_within);
        if (is_fair)
            most = MAX(most, within + fair_loan(book, pair, top));
        else if (queue->node->preempts_to_borrow &&
                 top_share(reach, queue, book->parent, pair, open_below)->share > 0)
            return VAST_QUOTA;
    }
    return most;
}

int64_t reach_of(struct reach *reach, const struct cluster_queue *queue,
                 const struct kueue_workload *workload, uint32_t pair)
{
    const struct account *account = &queue->book->accounts[pair];
    int64_t own =
        queue->node->within_queue == PREEMPT_NEVER ? 0 : own_victims(reach, workload, pair);
    int64_t most = account_available(account) + own;

    if (queue->node->reclaim != PREEMPT_NEVER) {
        int64_t elsewhere = reclaims_plainly(reach, queue)
                                ? own + account->quota - account->used
                                : reach_elsewhere(reach, workload, pair, own);

        most = MAX(most, elsewhere);
    }
    return MIN(most, account->most);
}
