#include "sim/tests/naive_kueue.h"

#include "sim/tests/naive_quota.h"

#include <string.h>

#define MOST_CYCLES 400 /* At one instant; more count as a loop. */
#define MOST_IDLE_CYCLES 128
#define NODE(node) quota_node_at(naive->tree.quotas, node)
#define FOR_EACH_QUOTA_NODE(node)                                                                  \
    for (uint32_t node = 0; node < naive->tree.quotas->nodes->len; node++)

enum kind {
    NO_FIT,
    NO_VICTIMS,
    PREEMPTS,
    RECLAIMS,
    FITS
};

struct grade {
    enum kind kind;
    uint32_t level;
};

struct head {
    struct naive_workload *workload; /* NULL if its queue has none. */
    enum kind mode;                  /* NO_FIT, PREEMPTS or FITS. */
    uint32_t level;
    struct amounts usage;
    struct amounts shortage;
    uint32_t flavors[SETUP_SETS][SETUP_GROUPS];
    uint32_t cursor[SETUP_SETS][SETUP_GROUPS];
    struct workload_list victims;
    bool is_handled;
    bool is_skipped;
    bool wins;
};

struct naive {
    struct quota_setup *setup;
    struct naive_tree tree;
    bool is_parked[NAIVE_WORKLOADS]; /* By spec. */
    const struct naive_workload *sticky[NAIVE_NODES];
    uint64_t generations[NAIVE_NODES];
    uint64_t cycles[NAIVE_NODES]; /* By root. */
    struct head heads[NAIVE_NODES];
    uint32_t root; /* Of the last event. */
    bool is_wake_due;
    int64_t now_ms;
};

void *naive_kueue_create(struct quota_setup *setup)
{
    struct naive *naive = ARENA_NEW(setup->arena, struct naive, 1);

    naive->setup = setup;
    naive_tree_init(&naive->tree, &setup->quotas);
    return naive;
}

static void submit(void *state, struct trial_workload *trial)
{
    struct naive *naive = state;
    struct naive_workload *workload = &naive->tree.workloads[naive->tree.workload_count++];

    *workload = (struct naive_workload){trial, trial->spec->queue, trial->spec->priority,
                                        .is_waiting = true};
    trial->handle = workload;
    naive->root = naive_root(&naive->tree, workload->queue);
}

static void release(struct naive *naive, struct naive_workload *workload)
{
    if (workload->is_admitted) {
        naive_add(&naive->tree, workload->queue, &workload->usage, -1);
        naive->generations[workload->queue]++;
    }
    workload->is_admitted = false;
    naive->is_wake_due = true;
}

static void finish(void *state, struct trial_workload *trial)
{
    struct naive *naive = state;
    struct naive_workload *workload = trial->handle;

    release(naive, workload);
    workload->is_waiting = false;
    naive->root = naive_root(&naive->tree, workload->queue);
}

static bool outranks(const struct naive_workload *a, const struct naive_workload *b)
{
    return a->priority != b->priority ? a->priority > b->priority
                                      : a->trial->number < b->trial->number;
}

static struct naive_workload *head_of(struct naive *naive, uint32_t queue)
{
    struct naive_workload *head = NULL;

    for (uint32_t w = 0; w < naive->tree.workload_count; w++) {
        struct naive_workload *workload = &naive->tree.workloads[w];

        if (!workload->is_waiting || workload->queue != queue ||
            naive->is_parked[workload->trial->spec->number])
            continue;
        if (workload == naive->sticky[queue])
            return workload;
        if (!head || outranks(workload, head))
            head = workload;
    }
    return head;
}

static struct grade grade_pair(struct naive *naive, const struct naive_workload *workload,
                               uint32_t pair, int64_t amount)
{
    struct naive_tree *tree = &naive->tree;
    uint32_t queue = workload->queue;
    uint32_t lender = naive_lender(tree, queue, pair, amount);
    struct grade grade = {FITS, naive_height(tree, lender)};
    struct amounts alone = {{0}};
    struct workload_list victims;

    alone.of[pair] = amount;
    if (amount > naive_most(tree, queue, pair))
        return (struct grade){NO_FIT, 0};
    if (naive_fits(tree, queue, &alone))
        return grade;
    if (amount > tree->quota[queue].of[pair] && lender == naive->root &&
        !NODE(queue)->preempts_to_borrow &&
        !(tree->quotas->fair_strategies && NODE(queue)->reclaim != PREEMPT_NEVER))
        return (struct grade){NO_FIT, 0};
    victims = naive_victims(tree, workload, &alone, &alone);
    grade.kind = victims.count ? RECLAIMS : NO_VICTIMS;
    for (uint32_t i = 0; i < victims.count; i++)
        grade.kind = victims.items[i]->queue == queue ? PREEMPTS : grade.kind;
    naive_add_all(tree, &victims, -1);
    grade.level = naive_height(tree, naive_lender(tree, queue, pair, amount));
    naive_add_all(tree, &victims, 1);
    return grade;
}

static int merit(const struct quota_node *node, struct grade grade)
{
    int kind = (int)grade.kind;
    int level = (int)grade.level;

    if (kind <= NO_VICTIMS)
        return kind * (100 - level);
    return 10000 + (node->prefers_preemption ? kind - 100 * level : 100 * kind - level);
}

/* Add what a pod set asks of a group, in one flavor, to the head. Return its worst grade. */
static struct grade try_flavor(struct naive *naive, struct head *head, const struct pod_set *set,
                               const struct resource_group *group, uint32_t flavor)
{
    const struct quota_node *node = NODE(head->workload->queue);
    struct grade worst = {FITS, 0};

    for (uint32_t r = 0; r < set->request_count; r++)
        for (uint32_t i = 0; i < group->resource_count; i++) {
            uint32_t pair = PAIR(flavor, group->resources[i]);
            struct grade grade;

            if (group->resources[i] != set->requests[r].index)
                continue;
            head->usage.of[pair] += set->requests[r].amount;
            grade = grade_pair(naive, head->workload, pair, head->usage.of[pair]);
            head->shortage.of[pair] |= grade.kind != FITS;
            head->level = MAX(head->level, grade.level);
            worst = merit(node, grade) < merit(node, worst) ? grade : worst;
        }
    return worst;
}

static uint32_t requests_in(const struct pod_set *set, const struct resource_group *group)
{
    uint32_t count = 0;

    for (uint32_t r = 0; r < set->request_count; r++)
        for (uint32_t i = 0; i < group->resource_count; i++)
            count += group->resources[i] == set->requests[r].index;
    return count;
}

static bool choose_flavor(struct naive *naive, struct head *head, uint32_t s, uint32_t g)
{
    const struct quota_node *node = NODE(head->workload->queue);
    const struct pod_set *set = &head->workload->trial->spec->sets[s];
    const struct resource_group *group = &node->groups[g];
    const struct head before = *head;
    struct grade best = {NO_FIT, 0};

    for (uint32_t f = head->workload->cursor[s][g]; f < group->flavor_count; f++) {
        struct head tried = before;
        struct grade grade;
        bool goes_on;

        if (set->barred_flavors[group->flavors[f]])
            continue;
        grade = try_flavor(naive, &tried, set, group, group->flavors[f]);
        goes_on = grade.kind <= NO_VICTIMS ||
                  (grade.kind != FITS && node->tries_next_if_preempting) ||
                  (grade.level > 0 && node->tries_next_if_borrowing);
        if (!goes_on || merit(node, grade) > merit(node, best)) {
            best = grade;
            *head = tried;
            head->flavors[s][g] = group->flavors[f];
        }
        if (!goes_on) {
            head->cursor[s][g] = (f + 1) % group->flavor_count;
            break;
        }
    }
    head->mode = best.kind == FITS ? head->mode : PREEMPTS;
    return best.kind != NO_FIT;
}

static void nominate(struct naive *naive, struct head *head)
{
    struct naive_workload *workload = head->workload;
    const struct workload_spec *spec = workload->trial->spec;
    const struct quota_node *node = NODE(workload->queue);

    if (naive->cycles[naive->root] > workload->cursor_cycle + 1 &&
        naive->generations[workload->queue] != workload->cursor_generation)
        memset(workload->cursor, 0, sizeof workload->cursor);
    memset(head->flavors, 0xff, sizeof head->flavors);
    for (uint32_t s = 0; s < spec->set_count; s++) {
        const struct head before = *head;
        uint32_t served = 0;

        for (uint32_t g = 0; g < node->group_count; g++)
            if (requests_in(&spec->sets[s], &node->groups[g]) && choose_flavor(naive, head, s, g))
                served += requests_in(&spec->sets[s], &node->groups[g]);
        if (served < spec->sets[s].request_count) {
            *head = before;
            head->mode = NO_FIT;
            return;
        }
    }
    if (head->mode == PREEMPTS)
        head->victims = naive_victims(&naive->tree, workload, &head->usage, &head->shortage);
}

/* Below 0 if `a` comes first. Each is judged by the node that it came through. */
static int compare_heads(struct naive *naive, struct head *const heads[2], const uint32_t nodes[2])
{
    struct naive_tree *tree = &naive->tree;
    struct naive_share shares[2] = {{0}};
    int levels[2];

    for (int i = 0; i < 2; i++) {
        levels[i] = (int)heads[i]->level;
        if (!tree->quotas->fair_strategies)
            continue;
        naive_add(tree, heads[i]->workload->queue, &heads[i]->usage, 1);
        levels[i] = naive_borrows(tree, nodes[i], &heads[i]->usage);
        shares[i] = naive_share_of(tree, nodes[i]);
        naive_add(tree, heads[i]->workload->queue, &heads[i]->usage, -1);
    }
    if (levels[0] != levels[1])
        return levels[0] - levels[1];
    if (naive_compare_shares(shares[0], shares[1]))
        return naive_compare_shares(shares[0], shares[1]);
    return outranks(heads[0]->workload, heads[1]->workload) ? -1 : 1;
}

static struct head *next_head(struct naive *naive, uint32_t node)
{
    struct head *best = &naive->heads[node];
    uint32_t best_child = NO_QUOTA_NODE;

    best = best->workload && !best->is_handled ? best : NULL;
    FOR_EACH_QUOTA_NODE(child) {
        struct head *head = NODE(child)->parent == node ? next_head(naive, child) : NULL;

        if (head && (!best || compare_heads(naive, (struct head *[]){head, best},
                                            (uint32_t[]){child, best_child}) < 0)) {
            best = head;
            best_child = child;
        }
    }
    return best;
}

static void reserve(struct naive *naive, const struct head *head)
{
    uint32_t queue = head->workload->queue;

    FOR_EACH_PAIR(pair) {
        int64_t limit = head->level ? naive_given(&naive->tree, queue, pair).borrowing_limit : 0;
        int64_t left = naive->tree.quota[queue].of[pair] - naive_used(&naive->tree, queue, pair);
        int64_t amount = head->usage.of[pair];

        naive->tree.admitted[queue].of[pair] +=
            limit == NO_LIMIT ? amount : CLAMP(left + limit, 0, amount);
    }
}

static void handle(struct naive *naive, struct head *head, struct workload_list *evicted)
{
    struct workload_list all = *evicted;

    head->is_handled = true;
    if (head->mode != FITS && !head->victims.count) {
        if (head->mode == PREEMPTS && NODE(head->workload->queue)->reclaim != PREEMPT_ANY)
            reserve(naive, head);
        return;
    }
    head->is_skipped = true;
    for (uint32_t v = 0; v < head->victims.count; v++) {
        for (uint32_t i = 0; i < evicted->count; i++)
            if (evicted->items[i] == head->victims.items[v])
                return;
        all.items[all.count++] = head->victims.items[v];
    }
    naive_add_all(&naive->tree, &all, -1);
    head->wins = naive_fits(&naive->tree, head->workload->queue, &head->usage);
    naive_add_all(&naive->tree, &all, 1);
    if (head->wins) {
        *evicted = all;
        naive_add(&naive->tree, head->workload->queue, &head->usage, 1);
    }
}

static void carry_out(struct naive *naive, const struct head *head)
{
    struct naive_workload *workload = head->workload;
    uint32_t queue = workload->queue;

    memset(workload->cursor, 0, sizeof workload->cursor);
    for (uint32_t v = 0; v < head->victims.count; v++) {
        struct naive_workload *victim = head->victims.items[v];

        release(naive, victim);
        victim->is_waiting = true;
        trial_evict(naive->setup, victim->trial, workload->trial, naive->now_ms);
        naive->sticky[queue] = NODE(queue)->is_strict ? NULL : workload;
    }
    if (head->mode != FITS)
        return;
    workload->is_waiting = false;
    workload->is_admitted = true;
    workload->admitted_second = naive->now_ms / 1000;
    workload->usage = head->usage;
    naive_add(&naive->tree, queue, &head->usage, 1);
    naive->generations[queue]++;
    if (naive->sticky[queue] == workload)
        naive->sticky[queue] = NULL;
    memcpy(workload->trial->flavors, head->flavors, sizeof head->flavors);
    trial_admit(workload->trial, naive->now_ms);
}

struct progress {
    bool has_acted; /* It has admitted, evicted or parked. */
    bool had_cursors;
    bool has_cursors;
};

static bool has_cursor(const struct naive_workload *workload)
{
    static const struct naive_workload none;

    return memcmp(workload->cursor, none.cursor, sizeof none.cursor) != 0;
}

static struct progress run_cycle(struct naive *naive)
{
    struct amounts admitted[NAIVE_NODES];
    struct workload_list evicted = {.count = 0};
    struct progress progress = {false, false, false};

    naive->cycles[naive->root]++;
    FOR_EACH_QUOTA_NODE(queue) {
        bool takes_part = naive_root(&naive->tree, queue) == naive->root && !NODE(queue)->inactive;
        struct head *head = &naive->heads[queue];

        *head = (struct head){takes_part ? head_of(naive, queue) : NULL, .mode = FITS};
        if (head->workload) {
            progress.had_cursors |= has_cursor(head->workload);
            nominate(naive, head);
        }
    }
    memcpy(admitted, naive->tree.admitted, sizeof admitted);
    for (struct head *head; (head = next_head(naive, naive->root));)
        handle(naive, head, &evicted);
    memcpy(naive->tree.admitted, admitted, sizeof admitted);
    FOR_EACH_QUOTA_NODE(queue) {
        const struct head *head = &naive->heads[queue];

        if (!head->workload || head->wins)
            continue;
        memcpy(head->workload->cursor, head->cursor, sizeof head->cursor);
        head->workload->cursor_cycle = naive->cycles[naive->root];
        head->workload->cursor_generation = naive->generations[queue];
        progress.has_cursors |= has_cursor(head->workload);
        if (!head->is_skipped && !has_cursor(head->workload) && !NODE(queue)->is_strict)
            progress.has_acted = naive->is_parked[head->workload->trial->spec->number] = true;
    }
    FOR_EACH_QUOTA_NODE(queue)
        if (naive->heads[queue].wins) {
            carry_out(naive, &naive->heads[queue]);
            progress.has_acted = true;
        }
    return progress;
}

/* Heads that are never parked go on for ever. They are left after a whole scan of their flavors. */
static bool run_until_quiet(struct naive *naive, unsigned *cycles)
{
    for (unsigned idle = 0, scans = 0; idle < MOST_IDLE_CYCLES && scans < 2;) {
        struct progress progress = run_cycle(naive);

        if (progress.has_acted && ++*cycles > MOST_CYCLES)
            return false;
        if (!progress.has_acted && !progress.had_cursors && !progress.has_cursors)
            break;
        idle = progress.has_acted ? 0 : idle + 1;
        scans = progress.has_acted ? 0 : scans + !progress.has_cursors;
    }
    return true;
}

static bool settle(void *state, int64_t now_ms)
{
    struct naive *naive = state;
    unsigned cycles = 0;

    naive->now_ms = now_ms;
    while (run_until_quiet(naive, &cycles)) {
        if (!naive->is_wake_due)
            return true;
        naive->is_wake_due = false;
        for (uint32_t w = 0; w < naive->tree.workload_count; w++)
            if (naive_root(&naive->tree, naive->tree.workloads[w].queue) == naive->root)
                naive->is_parked[naive->tree.workloads[w].trial->spec->number] = false;
    }
    return false;
}

const struct trial_scheduler naive_kueue = {submit, finish, settle};
