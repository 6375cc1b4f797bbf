#include "sim/tests/naive_quota.h"

#define FOR_EACH_QUOTA_NODE(node) for (uint32_t node = 0; node < tree->quotas->nodes->len; node++)
#define NODE(node) quota_node_at(tree->quotas, node)

struct search {
    struct naive_tree *tree;
    const struct naive_workload *preemptor;
    const struct quota_node *node;
    const struct amounts *request;
    const struct amounts *shortage;
    struct workload_list victims;
};

uint32_t naive_root(const struct naive_tree *tree, uint32_t node)
{
    return NODE(node)->parent == NO_QUOTA_NODE ? node : naive_root(tree, NODE(node)->parent);
}

uint32_t naive_height(const struct naive_tree *tree, uint32_t node)
{
    uint32_t height = 0;

    FOR_EACH_QUOTA_NODE(child)
        if (NODE(child)->parent == node && !NODE(child)->inactive)
            height = MAX(height, 1 + naive_height(tree, child));
    return height;
}

struct pair_quota naive_given(const struct naive_tree *tree, uint32_t node, uint32_t pair)
{
    for (uint32_t g = 0; g < NODE(node)->group_count; g++) {
        const struct resource_group *group = &NODE(node)->groups[g];

        for (uint32_t i = 0; i < group->flavor_count * group->resource_count; i++)
            if (pair == PAIR(group->flavors[i / group->resource_count],
                             group->resources[i % group->resource_count]))
                return group->quotas[i];
    }
    return (struct pair_quota){0, NO_LIMIT, NO_LIMIT};
}

/* In these set-ups a parent comes before its children. */
void naive_tree_init(struct naive_tree *tree, const struct quotas *quotas)
{
    tree->quotas = quotas;
    for (uint32_t node = quotas->nodes->len; node-- > 0;)
        FOR_EACH_PAIR(pair) {
            struct pair_quota given = naive_given(tree, node, pair);
            int64_t quota = tree->quota[node].of[pair] += given.nominal;

            tree->keep[node].of[pair] = MAX(0, quota - given.lending_limit);
            if (NODE(node)->parent != NO_QUOTA_NODE)
                tree->quota[NODE(node)->parent].of[pair] += quota - tree->keep[node].of[pair];
        }
}

void naive_add(struct naive_tree *tree, uint32_t queue, const struct amounts *amounts, int sign)
{
    FOR_EACH_PAIR(pair)
        tree->admitted[queue].of[pair] += sign * amounts->of[pair];
}

void naive_add_all(struct naive_tree *tree, const struct workload_list *list, int sign)
{
    for (uint32_t i = 0; i < list->count; i++)
        naive_add(tree, list->items[i]->queue, &list->items[i]->usage, sign);
}

int64_t naive_used(const struct naive_tree *tree, uint32_t node, uint32_t pair)
{
    int64_t used = tree->admitted[node].of[pair];

    for (uint32_t child = node + 1; NODE(node)->is_cohort && child < tree->quotas->nodes->len;
         child++)
        if (NODE(child)->parent == node) {
            int64_t beyond = naive_used(tree, child, pair) - tree->keep[child].of[pair];

            used += MAX(0, beyond);
        }
    return used;
}

static int64_t spare(const struct naive_tree *tree, uint32_t node, uint32_t pair)
{
    int64_t left = tree->keep[node].of[pair] - naive_used(tree, node, pair);

    return MAX(0, left);
}

int64_t naive_available(const struct naive_tree *tree, uint32_t node, uint32_t pair)
{
    int64_t quota = tree->quota[node].of[pair];
    int64_t keep = tree->keep[node].of[pair];
    int64_t used = naive_used(tree, node, pair);
    int64_t limit = naive_given(tree, node, pair).borrowing_limit;
    int64_t above;

    if (NODE(node)->parent == NO_QUOTA_NODE)
        return quota - used;
    above = naive_available(tree, NODE(node)->parent, pair);
    if (limit != NO_LIMIT)
        above = MIN(above, quota - keep - MAX(0, used - keep) + limit);
    return spare(tree, node, pair) + above;
}

int64_t naive_most(const struct naive_tree *tree, uint32_t node, uint32_t pair)
{
    int64_t limit = naive_given(tree, node, pair).borrowing_limit;
    int64_t most;

    if (NODE(node)->parent == NO_QUOTA_NODE)
        return tree->quota[node].of[pair];
    most = tree->keep[node].of[pair] + naive_most(tree, NODE(node)->parent, pair);
    return limit == NO_LIMIT ? most : MIN(most, tree->quota[node].of[pair] + limit);
}

uint32_t naive_lender(const struct naive_tree *tree, uint32_t node, uint32_t pair, int64_t amount)
{
    if (NODE(node)->parent == NO_QUOTA_NODE ||
        naive_used(tree, node, pair) + amount <= tree->quota[node].of[pair])
        return node;
    return naive_lender(tree, NODE(node)->parent, pair, amount - spare(tree, node, pair));
}

bool naive_fits(const struct naive_tree *tree, uint32_t queue, const struct amounts *request)
{
    FOR_EACH_PAIR(pair)
        if (request->of[pair] && request->of[pair] > naive_available(tree, queue, pair))
            return false;
    return true;
}

bool naive_borrows(const struct naive_tree *tree, uint32_t node, const struct amounts *pairs)
{
    FOR_EACH_PAIR(pair)
        if (pairs->of[pair] && naive_used(tree, node, pair) > tree->quota[node].of[pair])
            return true;
    return false;
}

struct naive_share naive_share_of(const struct naive_tree *tree, uint32_t node)
{
    double largest = 0;

    for (uint32_t r = 0; NODE(node)->parent != NO_QUOTA_NODE && r < SETUP_RESOURCES; r++) {
        int64_t borrowed = 0;
        int64_t lendable = 0;

        for (uint32_t f = 0; f < SETUP_FLAVORS; f++) {
            int64_t beyond = naive_used(tree, node, PAIR(f, r)) - tree->quota[node].of[PAIR(f, r)];

            borrowed += MAX(0, beyond);
        }
        for (uint32_t f = 0; borrowed && f < SETUP_FLAVORS; f++)
            lendable += naive_most(tree, NODE(node)->parent, PAIR(f, r));
        if (lendable)
            largest = MAX(largest, (double)borrowed * 1000 / (double)lendable);
    }
    if (NODE(node)->weight == 0)
        return (struct naive_share){largest > 0, largest};
    return (struct naive_share){false, largest / NODE(node)->weight};
}

int naive_compare_shares(struct naive_share a, struct naive_share b)
{
    if (a.is_endless != b.is_endless)
        return a.is_endless ? 1 : -1;
    return (a.value > b.value) - (a.value < b.value);
}

static bool is_under(const struct naive_tree *tree, uint32_t node, uint32_t top)
{
    return node == top || (node != NO_QUOTA_NODE && is_under(tree, NODE(node)->parent, top));
}

/* The child of the common ancestor, on the side of `node`. */
static uint32_t side_of(const struct naive_tree *tree, uint32_t node, uint32_t other)
{
    return is_under(tree, other, NODE(node)->parent) ? node
                                                     : side_of(tree, NODE(node)->parent, other);
}

static bool is_candidate(const struct search *search, const struct naive_workload *other)
{
    const struct naive_tree *tree = search->tree;
    const struct naive_workload *preemptor = search->preemptor;
    bool is_own = other->queue == preemptor->queue;
    enum preemption_policy policy = is_own ? search->node->within_queue : search->node->reclaim;
    bool uses_short_pair = false;

    if (!other->is_admitted || policy == PREEMPT_NEVER)
        return false;
    FOR_EACH_PAIR(pair)
        uses_short_pair |= search->shortage->of[pair] && other->usage.of[pair];
    if (!uses_short_pair || naive_root(tree, other->queue) != naive_root(tree, preemptor->queue) ||
        !(is_own || naive_borrows(tree, other->queue, search->shortage)))
        return false;
    return policy == PREEMPT_ANY || other->priority < preemptor->priority ||
           (policy == PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY &&
            other->priority == preemptor->priority &&
            other->trial->arrival_ms / 1000 > preemptor->trial->arrival_ms / 1000);
}

static bool goes_first(const struct search *search, const struct naive_workload *a,
                       const struct naive_workload *b)
{
    if ((a->queue == search->preemptor->queue) != (b->queue == search->preemptor->queue))
        return b->queue == search->preemptor->queue;
    if (a->priority != b->priority)
        return a->priority < b->priority;
    if (a->admitted_second != b->admitted_second)
        return a->admitted_second > b->admitted_second;
    return a->trial->number < b->trial->number;
}

static struct workload_list candidates_of(const struct search *search)
{
    struct workload_list list = {.count = 0};

    for (uint32_t w = 0; w < search->tree->workload_count; w++) {
        struct naive_workload *other = &search->tree->workloads[w];
        uint32_t place = list.count;

        if (!is_candidate(search, other))
            continue;
        for (list.count++; place && goes_first(search, other, list.items[place - 1]); place--)
            list.items[place] = list.items[place - 1];
        list.items[place] = other;
    }
    return list;
}

static void take(struct search *search, struct naive_workload *victim)
{
    search->victims.items[search->victims.count++] = victim;
    naive_add(search->tree, victim->queue, &victim->usage, -1);
}

static bool is_within_quota(const struct naive_tree *tree, uint32_t node,
                            const struct amounts *request, const struct amounts *amounts)
{
    FOR_EACH_PAIR(pair)
        if (request->of[pair] &&
            naive_used(tree, node, pair) + amounts->of[pair] > tree->quota[node].of[pair])
            return false;
    return true;
}

static bool has_enough(const struct search *search, bool may_borrow)
{
    uint32_t queue = search->preemptor->queue;

    return naive_fits(search->tree, queue, search->request) &&
           (may_borrow || is_within_quota(search->tree, queue, search->request, search->request));
}

/* Trim the victims if they are enough, or forget them; and put all back into the tree. */
static bool conclude(struct search *search, bool is_enough, bool may_borrow)
{
    struct workload_list *victims = &search->victims;

    for (int i = (int)victims->count - 2; is_enough && i >= 0; i--) {
        struct naive_workload *victim = victims->items[i];

        naive_add(search->tree, victim->queue, &victim->usage, 1);
        victims->items[i] = victims->items[--victims->count];
        if (!has_enough(search, may_borrow))
            take(search, victim);
    }
    naive_add_all(search->tree, victims, 1);
    victims->count = is_enough ? victims->count : 0;
    return is_enough;
}

static bool path_borrows(const struct search *search, uint32_t node)
{
    const struct naive_tree *tree = search->tree;

    return is_under(tree, search->preemptor->queue, node) ||
           (naive_borrows(tree, node, search->shortage) &&
            path_borrows(search, NODE(node)->parent));
}

/* 1 to 3 in the order in which they are taken, or 0 if it is none. */
static int classic_group(const struct search *search, const struct naive_workload *candidate)
{
    const struct naive_tree *tree = search->tree;
    struct amounts left = *search->request;

    if (candidate->queue == search->preemptor->queue)
        return 3;
    if (!path_borrows(search, candidate->queue))
        return 0;
    for (uint32_t node = search->preemptor->queue; !is_under(tree, candidate->queue, node);
         node = NODE(node)->parent) {
        if (is_within_quota(tree, node, search->request, &left))
            return 1;
        FOR_EACH_PAIR(pair)
            left.of[pair] = MAX(0, left.of[pair] - spare(tree, node, pair));
    }
    return 2;
}

static bool classic_attempt(struct search *search, const struct workload_list *candidates,
                            const int *groups, bool may_borrow)
{
    for (int group = 1; group <= 3; group++)
        for (uint32_t i = 0; i < candidates->count; i++) {
            struct naive_workload *other = candidates->items[i];
            bool is_open = search->node->preempts_to_borrow &&
                           other->priority < search->preemptor->priority &&
                           other->priority <= search->node->most_priority_to_borrow;

            if (groups[i] != group || (group == 2 && may_borrow && !is_open) ||
                !path_borrows(search, other->queue))
                continue;
            take(search, other);
            if (has_enough(search, may_borrow))
                return conclude(search, true, may_borrow);
        }
    return conclude(search, false, may_borrow);
}

static void classic_search(struct search *search, const struct workload_list *candidates)
{
    uint32_t queue = search->preemptor->queue;
    int groups[NAIVE_WORKLOADS] = {0};
    bool has_group[4] = {false};
    bool is_used_up = false;
    bool never = !search->node->preempts_to_borrow;
    bool borrows_first;

    for (uint32_t i = 0; i < candidates->count; i++)
        has_group[groups[i] = classic_group(search, candidates->items[i])] = true;
    FOR_EACH_PAIR(pair)
        is_used_up |= search->shortage->of[pair] &&
                      naive_used(search->tree, queue, pair) >= search->tree->quota[queue].of[pair];
    borrows_first = !never || has_group[1];
    if ((!has_group[1] && !has_group[2]) || (never && is_used_up))
        classic_attempt(search, candidates, groups, true);
    else if (!classic_attempt(search, candidates, groups, borrows_first))
        classic_attempt(search, candidates, groups, !borrows_first);
}

/* The place of the first candidate of the queue to pick under `node`, or -1. */
static int fair_pick(const struct search *search, const struct workload_list *list, uint32_t node)
{
    const struct naive_tree *tree = search->tree;
    struct amounts all;
    uint32_t best = NO_QUOTA_NODE;
    int best_place = -1;

    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] && list->items[i]->queue == node)
            return (int)i;
    FOR_EACH_PAIR(pair)
        all.of[pair] = 1;
    FOR_EACH_QUOTA_NODE(child) {
        int place = NODE(child)->parent == node ? fair_pick(search, list, child) : -1;
        int order = 1;

        if (place < 0 ||
            !(naive_borrows(tree, child, &all) || is_under(tree, search->preemptor->queue, child)))
            continue;
        if (best_place >= 0)
            order = naive_compare_shares(naive_share_of(tree, child), naive_share_of(tree, best));
        if (order > 0 || (order == 0 && !NODE(best)->is_cohort &&
                          (NODE(child)->is_cohort || place < best_place))) {
            best = child;
            best_place = place;
        }
    }
    return best_place;
}

static bool passes(struct search *search, const struct naive_workload *other,
                   enum fair_strategy strategy)
{
    struct naive_tree *tree = search->tree;
    uint32_t side = side_of(tree, other->queue, search->preemptor->queue);
    struct naive_share own =
        naive_share_of(tree, side_of(tree, search->preemptor->queue, other->queue));
    struct naive_share final;

    if (strategy == BELOW_INITIAL_SHARE)
        return naive_compare_shares(own, naive_share_of(tree, side)) < 0;
    naive_add(tree, other->queue, &other->usage, -1);
    final = naive_share_of(tree, side);
    naive_add(tree, other->queue, &other->usage, 1);
    return naive_compare_shares(own, final) <= 0;
}

static bool take_fairly(struct search *search, struct naive_workload *victim)
{
    bool is_enough;

    take(search, victim);
    naive_add(search->tree, search->preemptor->queue, search->request, -1);
    is_enough = has_enough(search, true);
    naive_add(search->tree, search->preemptor->queue, search->request, 1);
    return is_enough;
}

static bool fair_rounds(struct search *search, struct workload_list *list)
{
    uint32_t own = search->preemptor->queue;
    uint32_t root = naive_root(search->tree, own);
    unsigned strategies = search->tree->quotas->fair_strategies;
    enum fair_strategy first = strategies & AT_MOST_FINAL_SHARE ? AT_MOST_FINAL_SHARE : strategies;
    bool needs_no_test = !naive_borrows(search->tree, own, search->shortage);
    struct workload_list aside = {.count = list->count};

    for (int place; (place = fair_pick(search, list, root)) >= 0;)
        for (uint32_t queue = list->items[place]->queue, i = 0; i < list->count; i++) {
            struct naive_workload *other = list->items[i];

            if (!other || other->queue != queue)
                continue;
            list->items[i] = NULL;
            if (queue == own || needs_no_test || passes(search, other, first)) {
                if (take_fairly(search, other))
                    return true;
                break;
            }
            aside.items[i] = other;
        }
    for (int place; strategies != first && (place = fair_pick(search, &aside, root)) >= 0;) {
        struct naive_workload *other = aside.items[place];

        if (passes(search, other, BELOW_INITIAL_SHARE) && take_fairly(search, other))
            return true;
        for (uint32_t i = 0; i < aside.count; i++)
            if (aside.items[i] && aside.items[i]->queue == other->queue)
                aside.items[i] = NULL;
    }
    return false;
}

struct workload_list naive_victims(struct naive_tree *tree, const struct naive_workload *preemptor,
                                   const struct amounts *request, const struct amounts *shortage)
{
    struct search search = {tree, preemptor, NODE(preemptor->queue), request, shortage, {{0}, 0}};
    struct workload_list candidates = candidates_of(&search);
    bool is_enough;

    if (!candidates.count)
        return candidates;
    if (!tree->quotas->fair_strategies) {
        classic_search(&search, &candidates);
        return search.victims;
    }
    naive_add(tree, preemptor->queue, request, 1);
    is_enough = fair_rounds(&search, &candidates);
    naive_add(tree, preemptor->queue, request, -1);
    conclude(&search, is_enough, true);
    return search.victims;
}
