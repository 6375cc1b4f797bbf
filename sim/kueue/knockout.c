#include "sim/kueue/knockout.h"

/* What a node offers to its parent. */
struct entrant {
    struct book *book;
    struct nomination *head;
    uint32_t level; /* Under fair sharing, 1 if the node would borrow what the head asks for. */
    double share;
    uint64_t round; /* The links are of this one. */
    struct entrant *first_child;
    struct entrant *next_sibling;
};

struct knockout {
    struct entrant *entrants; /* Numbered like the nodes. */
    bool is_fair;
    uint64_t round;
    struct entrant *root;
    struct nomination *last;
};

struct knockout *knockout_create(struct kueue *kueue)
{
    struct entrant *entrants = ARENA_NEW(kueue->arena, struct entrant, kueue->books.count);

    for (uint32_t n = 0; n < kueue->books.count; n++)
        entrants[n].book = &kueue->books.all[n];
    return ARENA_MAKE(kueue->arena, struct knockout, .entrants = entrants,
                      .is_fair = kueue->quotas->fair_strategies != 0);
}

static void judge(const struct knockout *knockout, struct entrant *entrant)
{
    const struct nomination *head = entrant->head;

    if (!head || !entrant->book->parent)
        return;
    if (!knockout->is_fair) {
        entrant->level = head->level;
        return;
    }
    book_enter(head->queue->book, head->usage, 1);
    entrant->level = book_borrows_any(entrant->book, head->usage);
    entrant->share = book_share(entrant->book);
    book_enter(head->queue->book, head->usage, -1);
}

static bool beats(const struct entrant *a, const struct entrant *b)
{
    if (a->level != b->level)
        return a->level < b->level;
    if (a->share != b->share)
        return a->share < b->share;
    return workload_outranks(a->head->workload, b->head->workload);
}

static void pick_winner(const struct knockout *knockout, struct entrant *cohort)
{
    const struct entrant *best = NULL;

    for (const struct entrant *child = cohort->first_child; child; child = child->next_sibling)
        if (child->head && (!best || beats(child, best)))
            best = child;
    cohort->head = best ? best->head : NULL;
    judge(knockout, cohort);
}

static void play(const struct knockout *knockout, struct entrant *cohort)
{
    for (struct entrant *child = cohort->first_child; child; child = child->next_sibling)
        if (child->first_child)
            play(knockout, child);
    pick_winner(knockout, cohort);
}

static void link_upwards(struct knockout *knockout, struct entrant *entrant)
{
    while (entrant->book->parent) {
        struct entrant *parent = &knockout->entrants[entrant->book->parent->index];
        bool is_linked = parent->round == knockout->round;

        entrant->next_sibling = is_linked ? parent->first_child : NULL;
        parent->first_child = entrant;
        parent->round = knockout->round;
        if (is_linked)
            return;
        entrant = parent;
    }
}

void knockout_start(struct knockout *knockout, struct nomination **heads, uint32_t count)
{
    knockout->round++;
    knockout->last = NULL;
    knockout->root = &knockout->entrants[heads[0]->queue->family->root->index];
    if (count == 1) {
        knockout->root->head = heads[0];
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct entrant *entrant = &knockout->entrants[heads[i]->queue->book->index];

        entrant->head = heads[i];
        judge(knockout, entrant);
        link_upwards(knockout, entrant);
    }
    play(knockout, knockout->root);
}

struct nomination *knockout_next(struct knockout *knockout)
{
    if (knockout->last) {
        const struct book *book = knockout->last->queue->book;

        knockout->entrants[book->index].head = NULL;
        for (book = book->parent; book; book = book->parent)
            pick_winner(knockout, &knockout->entrants[book->index]);
    }
    knockout->last = knockout->root->head;
    return knockout->last;
}
