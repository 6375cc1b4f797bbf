/* The tree of ClusterQueues and cohorts, with what each has and uses of every pair of a flavor and
 * a resource. */
#ifndef SIM_KUEUE_BOOKS_H
#define SIM_KUEUE_BOOKS_H

#include "traces/input/arena.h"
#include "traces/model/quota.h"

#include <float.h>

#define NO_PAIR UINT32_MAX
#define VAST_QUOTA (INT64_MAX / 8) /* Quotas stop here, so that a few can be added. */

/* One node's figures for one pair. */
struct account {
    int64_t used;
    int64_t quota;   /* Nominal, and what its children lend it. */
    int64_t kept;    /* The part that it does not lend. */
    int64_t ceiling; /* The quota and the borrowing limit. */
    int64_t most;    /* What it could have if nothing else were admitted. */
    struct account *parent;
};

struct book {
    const struct quota_node *node;
    uint32_t index;
    uint32_t height;
    struct book *parent;
    struct book **children;
    uint32_t child_count;
    struct account *accounts; /* By pair. */

    const struct resource_span *spans; /* These are for its share. */
    uint32_t span_count;
    double weight;
    bool has_lending_limit_below;
    bool knows_share;
    double share;
    const struct resource_span *dominant; /* NULL unless one resource alone gives the share. */
};

/* The pairs of one resource, which have consecutive numbers. */
struct resource_span {
    uint32_t first;
    uint32_t end;
    double lendable; /* The most that the node's parent could have of them together. */
};

struct books {
    struct book *all; /* Numbered like the nodes. */
    uint32_t count;
    uint32_t pair_count; /* Only pairs that some node lists have a number. */
    uint32_t flavor_count;
    uint32_t *pairs; /* At [resource * flavor_count + flavor]. */
};

/* So much of some pairs, each once. */
struct usage {
    struct quota_amount *amounts;
    uint32_t count;
};

void books_open(struct books *books, const struct quotas *quotas, struct arena *arena);
uint32_t books_pair(const struct books *books, uint32_t flavor, uint32_t resource);

/* Kueue's dominant resource share, over the weight. It is above 0 exactly if the node borrows. */
double book_count_share(struct book *book);

double book_share_with(const struct book *queue, struct usage more);

/* The ancestor of `book`, or itself, whose parent is the lowest cohort that holds `other` too. */
struct book *book_side(struct book *book, const struct book *other);

static inline double book_share(struct book *book)
{
    return book->knows_share ? book->share : book_count_share(book);
}

static inline double share_of_loan(const struct book *book, const struct resource_span *span,
                                   int64_t borrowed)
{
    return span->lendable > 0 ? (double)borrowed * 1000 / span->lendable / book->weight : DBL_MIN;
}

static inline int64_t account_spare(const struct account *account)
{
    return MAX(0, account->kept - account->used);
}

static inline bool account_borrows(const struct account *account)
{
    return account->used > account->quota;
}

/* Below 0 if more is in use than should be. */
static inline int64_t account_available(const struct account *account)
{
    int64_t limit = VAST_QUOTA;
    int64_t spare = 0;

    for (; account->parent; account = account->parent) {
        limit = MIN(limit, spare + account->ceiling - account->used);
        spare += account_spare(account);
    }
    return MIN(limit, spare + account->quota - account->used);
}

static inline void account_add(struct account *account, int64_t amount)
{
    for (; account && amount; account = account->parent) {
        int64_t beyond = account->used - account->kept;

        account->used += amount;
        amount = MAX(0, beyond + amount) - MAX(0, beyond);
    }
}

/* `sign` is 1 to add the usage, and -1 to take it off. */
static inline void book_enter(struct book *book, struct usage usage, int sign)
{
    for (uint32_t i = 0; i < usage.count; i++)
        account_add(&book->accounts[usage.amounts[i].index], sign * usage.amounts[i].amount);
    for (; book; book = book->parent)
        book->knows_share = false;
}

static inline bool book_has_room(const struct book *book, struct usage usage)
{
    for (uint32_t i = 0; i < usage.count; i++)
        if (usage.amounts[i].amount > account_available(&book->accounts[usage.amounts[i].index]))
            return false;
    return true;
}

static inline bool book_borrows_any(const struct book *book, struct usage pairs)
{
    for (uint32_t i = 0; i < pairs.count; i++)
        if (account_borrows(&book->accounts[pairs.amounts[i].index]))
            return true;
    return false;
}

/* The lowest node, from `book` up, that has `amount` more within its quota; else the root. Its
 * height is the borrow level. */
static inline const struct book *book_lender(const struct book *book, uint32_t pair, int64_t amount)
{
    const struct account *account = &book->accounts[pair];

    for (; book->parent && account->used + amount > account->quota; book = book->parent) {
        amount -= account_spare(account);
        account = account->parent;
    }
    return book;
}

static inline int64_t usage_of(struct usage usage, uint32_t pair)
{
    for (uint32_t i = 0; i < usage.count; i++)
        if (usage.amounts[i].index == pair)
            return usage.amounts[i].amount;
    return 0;
}

/* The array must have room for one more. */
static inline void usage_add(struct usage *usage, uint32_t pair, int64_t amount)
{
    for (uint32_t i = 0; i < usage->count; i++)
        if (usage->amounts[i].index == pair) {
            usage->amounts[i].amount += amount;
            return;
        }
    usage->amounts[usage->count++] = (struct quota_amount){pair, amount};
}

#endif
