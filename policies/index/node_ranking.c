#include "policies/index/node_ranking.h"

/* The best rank below a point of the tree, with the union of `offers` and the most `amount`. */
struct entry {
    struct rank rank;
    uint32_t node;
};

struct node_ranking {
    const struct mig_cluster *cluster;
    rank_node_f *rank;
    void *data;
    uint64_t seen;
    size_t leaves;
    uint64_t *ranked;    /* The nodes in the tree; quicker to ask than the tree itself. */
    struct entry tree[]; /* The root is 1, and the children of n are 2n and 2n + 1. */
};

static const struct entry no_entry = {{INT64_MAX, INT64_MAX, 0, 0}, MIG_NO_NODE};

struct node_ranking *node_ranking_create(struct mig_context *context, rank_node_f *rank, void *data)
{
    const struct mig_cluster *cluster = context->cluster;
    size_t leaves = 1;

    while (leaves < cluster->node_count)
        leaves *= 2;

    struct node_ranking *ranking =
        pool_calloc(&context->pool, 1,
                    sizeof *ranking + 2 * leaves * sizeof *ranking->tree +
                        bitset_words(leaves) * sizeof(uint64_t));

    if (!ranking)
        return NULL;
    *ranking = (struct node_ranking){cluster, rank,
                                     data,    NEVER_CAUGHT_UP,
                                     leaves,  (uint64_t *)(void *)&ranking->tree[2 * leaves]};
    for (size_t i = 0; i < 2 * leaves; i++)
        ranking->tree[i] = no_entry;
    return ranking;
}

static bool ranks_before(const struct entry *a, const struct entry *b)
{
    if (a->rank.first != b->rank.first)
        return a->rank.first < b->rank.first;
    if (a->rank.second != b->rank.second)
        return a->rank.second < b->rank.second;
    return a->node < b->node;
}

static bool same(const struct entry *a, const struct entry *b)
{
    return a->node == b->node && a->rank.first == b->rank.first &&
           a->rank.second == b->rank.second && a->rank.offers == b->rank.offers &&
           a->rank.amount == b->rank.amount;
}

/* Field by field, so that an entry can stay in registers. */
static inline void copy_entry(struct entry *to, const struct entry *from)
{
    to->rank.first = from->rank.first;
    to->rank.second = from->rank.second;
    to->rank.offers = from->rank.offers;
    to->rank.amount = from->rank.amount;
    to->node = from->node;
}

static void refresh_node(void *data, uint32_t node)
{
    struct node_ranking *ranking = data;
    struct entry entry = {ranking->rank(ranking->data, node), node};

    if (bitset_has(ranking->ranked, node) != (entry.rank.offers != 0))
        bitset_flip(ranking->ranked, node);
    else if (!entry.rank.offers)
        return;
    if (!entry.rank.offers)
        entry = no_entry;
    for (size_t at = ranking->leaves + node; at && !same(&ranking->tree[at], &entry); at /= 2) {
        const struct entry *sibling = &ranking->tree[at ^ 1];
        uint32_t offers = entry.rank.offers | sibling->rank.offers;
        uint32_t amount =
            entry.rank.amount > sibling->rank.amount ? entry.rank.amount : sibling->rank.amount;

        copy_entry(&ranking->tree[at], &entry);
        if (ranks_before(sibling, &entry))
            copy_entry(&entry, sibling);
        entry.rank.offers = offers;
        entry.rank.amount = amount;
    }
}

struct query {
    const struct mig_context *context;
    const struct mig_pod *pod;
    uint32_t offers;
    uint32_t amount;
    const struct entry *best;
};

static bool suits(const struct query *query, const struct entry *entry)
{
    return (entry->rank.offers & query->offers) && entry->rank.amount >= query->amount;
}

/* If few of the branch's 64 nodes have the CPU and memory, try just those. */
static bool search_by_headroom(const struct node_ranking *ranking, size_t word, struct query *query)
{
    uint64_t nodes = fit_headroom(ranking->cluster, query->pod, word, ranking->ranked[word]);

    if (count_bits(nodes) > HEADROOM_BLOCK)
        return false;
    FOR_EACH_BIT(bit, nodes) {
        const struct entry *entry = &ranking->tree[ranking->leaves + word * 64 + bit];

        if (suits(query, entry) && ranks_before(entry, query->best) &&
            context_fits(query->context, query->pod, entry->node))
            query->best = entry;
    }
    return true;
}

/* Nodes that a selector allows mostly lie side by side, so it rules out large subtrees. */
static bool allows_any_below(const struct node_ranking *ranking, const uint64_t *allowed, size_t at)
{
    unsigned height = (unsigned)(__builtin_clzll(at) - __builtin_clzll(ranking->leaves));
    size_t first = (at << height) - ranking->leaves;
    size_t count = (size_t)1 << height;

    if (count < 64)
        return allowed[first / 64] >> first % 64 & ((UINT64_C(1) << count) - 1);
    for (size_t word = first / 64;
         word < (first + count) / 64 && word < ranking->cluster->node_words; word++)
        if (allowed[word])
            return true;
    return false;
}

/* `unfit` is a node that has been tried already. */
static void search(const struct node_ranking *ranking, size_t at, struct query *query,
                   uint32_t unfit)
{
    const struct entry *entry = &ranking->tree[at];

    if (!suits(query, entry) || !ranks_before(entry, query->best))
        return;

    const uint64_t *allowed = query->pod->request->allowed;
    bool is_allowed = bitset_has(allowed, entry->node);

    if (!is_allowed && !allows_any_below(ranking, allowed, at))
        return;
    if (is_allowed && entry->node != unfit &&
        suits(query, &ranking->tree[ranking->leaves + entry->node]) &&
        context_fits(query->context, query->pod, entry->node)) {
        query->best = entry;
    } else if (at * 64 >= ranking->leaves && at * 32 < ranking->leaves &&
               !fit_amounts(ranking->cluster, query->pod, entry->node) &&
               search_by_headroom(ranking, entry->node / 64, query)) {
        return;
    } else if (at < ranking->leaves) {
        size_t first = 2 * at + (ranking->tree[2 * at].node == entry->node);

        search(ranking, first, query, entry->node);
        search(ranking, first ^ 1, query, entry->node);
    }
}

uint32_t node_ranking_best_of_few(const struct mig_context *context, const struct mig_pod *pod,
                                  rank_node_f *rank, void *data, uint32_t offers, uint32_t amount)
{
    struct query query = {context, pod, offers, amount, &no_entry};
    struct few_nodes few = pod->request->few;
    struct entry best = no_entry;

    for (uint32_t i = 0; i < few.count; i++) {
        struct entry entry = {rank(data, few.nodes[i]), few.nodes[i]};

        if (suits(&query, &entry) && ranks_before(&entry, &best) &&
            context_fits(context, pod, entry.node))
            best = entry;
    }
    return best.node;
}

uint32_t node_ranking_best(struct node_ranking *ranking, const struct mig_context *context,
                           const struct mig_pod *pod, uint32_t offers, uint32_t amount)
{
    struct query query = {context, pod, offers, amount, &no_entry};

    if (pod->request->few.nodes)
        return node_ranking_best_of_few(context, pod, ranking->rank, ranking->data, offers, amount);
    change_log_catch_up(&ranking->cluster->changed_nodes, &ranking->seen, refresh_node, ranking);
    search(ranking, 1, &query, MIG_NO_NODE);
    return query.best->node;
}
