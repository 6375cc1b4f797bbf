/* What the classic and the fair search for victims share: who may be evicted, and trying it. */
#ifndef SIM_KUEUE_CANDIDATES_H
#define SIM_KUEUE_CANDIDATES_H

#include "sim/kueue/state.h"

/* How far a search has come in one queue or cohort. */
struct search_place {
    struct kueue_workload *candidate; /* The next one, or NULL. */
    uint32_t next_tier;               /* The place of the tier after that one's. */
    struct kueue_workload *set_aside; /* The first that failed the first fair strategy. */
    struct book *side;                /* As book_side() gives it. */
    bool is_owed;
    bool is_spent;
};

struct victim_search {
    struct kueue *kueue;
    const struct kueue_workload *preemptor;
    struct cluster_queue *queue;
    struct usage request;
    struct usage shortage; /* The pairs that are short. Their amounts mean nothing. */

    struct search_place *places; /* Numbered like the nodes. */
    struct kueue_workload **victims;
    uint32_t victim_count;
    uint32_t victim_capacity;
};

static inline struct search_place *search_place_of(const struct victim_search *search,
                                                   const struct book *book)
{
    return &search->places[book->index];
}

/* Whether the policy lets `preemptor` evict `other`. */
static inline bool policy_allows(enum preemption_policy policy,
                                 const struct kueue_workload *preemptor,
                                 const struct kueue_workload *other)
{
    if (policy == PREEMPT_NEVER || policy == PREEMPT_ANY)
        return policy == PREEMPT_ANY;
    if (other->key.priority != preemptor->key.priority)
        return other->key.priority < preemptor->key.priority;
    return policy == PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY &&
           whole_second(other->key.queued_ms) > whole_second(preemptor->key.queued_ms);
}

/* The policy lets `preemptor` evict no workload of this priority, or of a higher one. */
static inline int64_t policy_ceiling(enum preemption_policy policy,
                                     const struct kueue_workload *preemptor)
{
    if (policy == PREEMPT_NEVER || policy == PREEMPT_ANY)
        return policy == PREEMPT_ANY ? INT64_MAX : INT64_MIN;
    return (int64_t)preemptor->key.priority + (policy != PREEMPT_LOWER_PRIORITY);
}

/* Both set the queue's place to a candidate, and return it or NULL. */
struct kueue_workload *search_first_candidate(struct victim_search *search,
                                              const struct cluster_queue *queue);
struct kueue_workload *search_next_candidate(struct victim_search *search,
                                             const struct cluster_queue *queue);

/* A victim is off the books until search_restore(), which leaves the list as it is. */
void search_take(struct victim_search *search, struct kueue_workload *victim);
void search_restore(struct victim_search *search);

bool search_fits(const struct victim_search *search, bool may_borrow);

/* Put back each victim, from the last but one, that the request can do without. */
void search_trim(struct victim_search *search, bool may_borrow);

#endif
