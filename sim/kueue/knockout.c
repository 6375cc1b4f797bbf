#include "sim/kueue/knockout.h"

/* What a node offers to its parent. */
struct entrant {
    struct book *book;
    struct nomination *head;
    struct contender contender;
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

static struct standing fair_standing(struct book *at, struct book *queue, struct usage usage)
{
    struct standing standing;

    book_enter(queue, usage, 1);
    standing = (struct standing){book_borrows_any(at, usage), book_share(at)};
    book_enter(queue, usage, -1);
    return standing;
}

struct contender fixed_contender(struct shape_line *line)
{
    if (line->standing_generation != line->queue->generation) {
        line->standing_generation = line->queue->generation;
        line->standing =
            (struct standing){0, book_share_with(line->queue->book, line->fixed_usage)};
        for (uint32_t i = 0; i < line->fixed_usage.count; i++) {
            struct quota_amount request = line->fixed_usage.amounts[i];
            const struct account *account = &line->queue->book->accounts[request.index];

            line->standing.level |= account->used + request.amount > account->quota;
        }
    }
    return (struct contender){line->standing, line};
}

struct contender fair_contender(const struct nomination *head)
{
    if (head->workload->line->fixed_usage.count)
        return fixed_contender(head->workload->line);
    return (struct contender){fair_standing(head->queue->book, head->queue->book, head->usage),
                              head->workload->line};
}

static void judge(const struct knockout *knockout, struct entrant *entrant)
{
    const struct nomination *head = entrant->head;

    if (!head || !entrant->book->parent)
        return;
    if (!knockout->is_fair)
        entrant->contender = (struct contender){{head->level, 0}, head->workload->line};
    else if (entrant->book == head->queue->book)
        entrant->contender = fair_contender(head);
    else
        entrant->contender = (struct contender){
            fair_standing(entrant->book, head->queue->book, head->usage), head->workload->line};
}

static void pick_winner(const struct knockout *knockout, struct entrant *cohort)
{
    const struct entrant *best = NULL;

    for (const struct entrant *child = cohort->first_child; child; child = child->next_sibling)
        if (child->head && (!best || contender_beats(&child->contender, &best->contender)))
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
