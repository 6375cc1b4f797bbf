#include "sim/kueue/books.h"

/* Dividing by this power of two keeps the order of borrowers of weight 0, above all others. */
#define NO_WEIGHT 0x1p-600

static int64_t capped_sum(int64_t a, int64_t b)
{
    return MIN(MIN(a, VAST_QUOTA) + MIN(b, VAST_QUOTA), VAST_QUOTA);
}

uint32_t books_pair(const struct books *books, uint32_t flavor, uint32_t resource)
{
    if (flavor >= books->flavor_count)
        return NO_PAIR;
    return books->pairs[(size_t)resource * books->flavor_count + flavor];
}

static void number_pairs(struct books *books, const struct quotas *quotas, struct arena *arena)
{
    size_t size = (size_t)quotas->resources->len * books->flavor_count;

    books->pairs = ARENA_NEW(arena, uint32_t, size);
    for (uint32_t n = 0; n < books->count; n++) {
        const struct quota_node *node = quota_node_at(quotas, n);

        for (uint32_t g = 0; g < node->group_count; g++) {
            const struct resource_group *group = &node->groups[g];

            for (uint32_t r = 0; r < group->resource_count; r++)
                for (uint32_t f = 0; f < group->flavor_count; f++)
                    books->pairs[group->resources[r] * books->flavor_count + group->flavors[f]] = 1;
        }
    }
    for (size_t i = 0; i < size; i++)
        books->pairs[i] = books->pairs[i] ? books->pair_count++ : NO_PAIR;
}

static void link_books(struct books *books, const struct quotas *quotas, struct arena *arena)
{
    for (uint32_t n = 0; n < books->count; n++) {
        struct book *book = &books->all[n];

        book->node = quota_node_at(quotas, n);
        book->index = n;
        book->weight = book->node->weight > 0 ? book->node->weight : NO_WEIGHT;
        book->accounts = ARENA_NEW(arena, struct account, books->pair_count);
        if (book->node->parent != NO_QUOTA_NODE) {
            book->parent = &books->all[book->node->parent];
            book->parent->child_count++;
        }
    }
    for (uint32_t n = 0; n < books->count; n++) {
        books->all[n].children = ARENA_NEW(arena, struct book *, books->all[n].child_count);
        books->all[n].child_count = 0;
    }
    for (struct book *book = books->all; book < books->all + books->count; book++)
        if (book->parent)
            book->parent->children[book->parent->child_count++] = book;
}

/* Every parent comes before its children. */
static GPtrArray *from_the_roots(struct books *books)
{
    GPtrArray *order = g_ptr_array_new();

    for (uint32_t n = 0; n < books->count; n++)
        if (!books->all[n].parent)
            g_ptr_array_add(order, &books->all[n]);
    for (guint i = 0; i < order->len; i++) {
        const struct book *book = order->pdata[i];

        for (uint32_t c = 0; c < book->child_count; c++)
            g_ptr_array_add(order, book->children[c]);
    }
    return order;
}

static void enter_group(const struct books *books, struct book *book,
                        const struct resource_group *group)
{
    for (uint32_t f = 0; f < group->flavor_count; f++)
        for (uint32_t r = 0; r < group->resource_count; r++) {
            const struct pair_quota *given = &group->quotas[f * group->resource_count + r];
            struct account *account =
                &book->accounts[books_pair(books, group->flavors[f], group->resources[r])];

            account->quota = capped_sum(account->quota, given->nominal);
            account->kept = MAX(0, account->quota - given->lending_limit);
            account->ceiling = capped_sum(account->quota, given->borrowing_limit);
        }
}

/* Its children have been here. An inactive queue still lends its quota. */
static void sum_quotas(const struct books *books, struct book *book)
{
    for (uint32_t pair = 0; pair < books->pair_count; pair++)
        book->accounts[pair].ceiling = VAST_QUOTA;
    for (uint32_t g = 0; g < book->node->group_count; g++)
        enter_group(books, book, &book->node->groups[g]);
    if (!book->parent)
        return;
    if (!book->node->inactive)
        book->parent->height = MAX(book->parent->height, book->height + 1);
    for (uint32_t pair = 0; pair < books->pair_count; pair++) {
        struct account *account = &book->accounts[pair];

        book->parent->has_lending_limit_below |= book->has_lending_limit_below || account->kept;
        account->parent = &book->parent->accounts[pair];
        account->parent->quota = capped_sum(account->parent->quota, account->quota - account->kept);
    }
}

static void find_most(const struct books *books, struct book *book)
{
    for (uint32_t pair = 0; pair < books->pair_count; pair++) {
        struct account *account = &book->accounts[pair];

        account->most = account->parent
                            ? MIN(account->kept + account->parent->most, account->ceiling)
                            : account->quota;
    }
}

static void find_spans(const struct books *books, struct book *cohort, uint32_t resource_count,
                       struct arena *arena)
{
    struct resource_span *spans = ARENA_NEW(arena, struct resource_span, resource_count);
    uint32_t count = 0;
    uint32_t end = 0;

    for (uint32_t resource = 0; resource < resource_count; resource++) {
        uint32_t first = end;
        int64_t lendable = 0;

        for (uint32_t flavor = 0; flavor < books->flavor_count; flavor++)
            if (books_pair(books, flavor, resource) != NO_PAIR)
                lendable = capped_sum(lendable, cohort->accounts[end++].most);
        if (end > first)
            spans[count++] = (struct resource_span){first, end, (double)lendable};
    }
    for (uint32_t c = 0; c < cohort->child_count; c++) {
        cohort->children[c]->spans = spans;
        cohort->children[c]->span_count = count;
    }
}

void books_open(struct books *books, const struct quotas *quotas, struct arena *arena)
{
    g_autoptr(GPtrArray) order = NULL;

    *books = (struct books){.count = quotas->nodes->len, .flavor_count = quotas->flavors->len};
    books->all = ARENA_NEW(arena, struct book, books->count);
    number_pairs(books, quotas, arena);
    link_books(books, quotas, arena);
    order = from_the_roots(books);
    for (guint i = order->len; i-- > 0;)
        sum_quotas(books, order->pdata[i]);
    for (guint i = 0; i < order->len; i++) {
        struct book *book = order->pdata[i];

        find_most(books, book);
        if (book->child_count)
            find_spans(books, book, quotas->resources->len, arena);
    }
}

double book_count_share(struct book *book)
{
    book->knows_share = true;
    book->share = 0;
    book->dominant = NULL;
    for (uint32_t s = 0; s < book->span_count; s++) {
        const struct resource_span *span = &book->spans[s];
        int64_t borrowed = 0;
        double share;

        for (uint32_t pair = span->first; pair < span->end; pair++)
            borrowed += MAX(0, book->accounts[pair].used - book->accounts[pair].quota);
        share = borrowed ? share_of_loan(book, span, borrowed) : -1;
        if (share >= book->share) {
            book->dominant = share > book->share ? span : NULL;
            book->share = share;
        }
    }
    return book->share;
}

double book_share_with(const struct book *queue, struct usage more)
{
    double largest = 0;

    for (uint32_t s = 0; s < queue->span_count; s++) {
        const struct resource_span *span = &queue->spans[s];
        int64_t borrowed = 0;

        for (uint32_t pair = span->first; pair < span->end; pair++) {
            const struct account *account = &queue->accounts[pair];
            int64_t beyond = account->used + usage_of(more, pair) - account->quota;

            borrowed += MAX(0, beyond);
        }
        if (borrowed)
            largest = MAX(largest, share_of_loan(queue, span, borrowed));
    }
    return largest;
}

static bool holds(const struct book *cohort, const struct book *book)
{
    while (book && book != cohort)
        book = book->parent;
    return book;
}

struct book *book_side(struct book *book, const struct book *other)
{
    while (!holds(book->parent, other))
        book = book->parent;
    return book;
}
