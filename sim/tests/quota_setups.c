#include "sim/tests/quota_setups.h"

struct maker {
    struct quota_setup *setup;
    struct arena *arena;
    GRand *random;
    struct setup_style style;
    bool has_two_groups;
    uint32_t flavor_count;
};

static uint32_t below(const struct maker *maker, uint32_t end)
{
    return (uint32_t)g_rand_int_range(maker->random, 0, (gint32)end);
}

static bool one_in(const struct maker *maker, uint32_t many)
{
    return below(maker, many) == 0;
}

static bool oddly(const struct maker *maker, uint32_t many)
{
    return maker->style.has_oddities && one_in(maker, many);
}

/* Resource 0 is the scarce one. */
static struct pair_quota make_quota(const struct maker *maker, uint32_t resource, bool has_parent)
{
    int64_t unit = resource ? 4 : 1;
    struct pair_quota quota = {unit * below(maker, 9), NO_LIMIT, NO_LIMIT};

    if (has_parent && one_in(maker, 5))
        quota.borrowing_limit = unit * below(maker, 7);
    if (has_parent && one_in(maker, 5))
        quota.lending_limit = below(maker, (uint32_t)quota.nominal + 1);
    return quota;
}

static struct resource_group make_group(const struct maker *maker, uint32_t first, uint32_t count,
                                        bool has_parent)
{
    static const uint32_t resources[SETUP_RESOURCES] = {0, 1, 2};
    uint32_t flavor_count = 1 + below(maker, maker->flavor_count);
    uint32_t shift = below(maker, maker->flavor_count);
    uint32_t *flavors = ARENA_NEW(maker->arena, uint32_t, flavor_count);
    struct pair_quota *quotas =
        ARENA_NEW(maker->arena, struct pair_quota, (size_t)flavor_count * count);

    for (uint32_t f = 0; f < flavor_count; f++) {
        flavors[f] = (f + shift) % maker->flavor_count;
        for (uint32_t r = 0; r < count; r++)
            quotas[f * count + r] = make_quota(maker, first + r, has_parent);
    }
    return (struct resource_group){resources + first, count, flavors, flavor_count, quotas};
}

static void choose_policies(const struct maker *maker, struct quota_node *node)
{
    static const enum preemption_policy reclaims[] = {PREEMPT_NEVER, PREEMPT_LOWER_PRIORITY,
                                                      PREEMPT_ANY, PREEMPT_ANY};

    node->is_strict = one_in(maker, 4);
    node->tries_next_if_borrowing = one_in(maker, 3);
    node->tries_next_if_preempting = !one_in(maker, 3);
    node->prefers_preemption =
        node->tries_next_if_borrowing && node->tries_next_if_preempting && one_in(maker, 2);
    node->within_queue = below(maker, PREEMPT_ANY);
    node->reclaim = reclaims[below(maker, G_N_ELEMENTS(reclaims))];
    node->preempts_to_borrow = node->reclaim != PREEMPT_NEVER && one_in(maker, 3);
    node->most_priority_to_borrow = one_in(maker, 2) ? INT32_MAX : (int32_t)below(maker, 3);
    node->inactive = oddly(maker, 20) ? "it is on hold" : NULL;
}

static void add_node(const struct maker *maker, bool is_cohort, uint32_t parent, bool preempts)
{
    static const double weights[] = {1, 1, 1, 0.5, 2, 3};
    struct resource_group *groups = ARENA_NEW(maker->arena, struct resource_group, SETUP_GROUPS);
    struct quota_node node = {.name = is_cohort ? "cohort" : "queue",
                              .is_cohort = is_cohort,
                              .parent = parent,
                              .weight = weights[below(maker, G_N_ELEMENTS(weights))],
                              .groups = groups};

    if (oddly(maker, 10))
        node.weight = 0;
    if (!is_cohort || one_in(maker, 4))
        groups[node.group_count++] = make_group(maker, 0, 2, parent != NO_QUOTA_NODE);
    if (node.group_count && maker->has_two_groups)
        groups[node.group_count++] = make_group(maker, 2, 1, parent != NO_QUOTA_NODE);
    if (!is_cohort)
        choose_policies(maker, &node);
    if (!preempts) {
        node.within_queue = node.reclaim = PREEMPT_NEVER;
        node.preempts_to_borrow = false;
        node.is_strict &= one_in(maker, 3);
    }
    g_array_append_val(maker->setup->quotas.nodes, node);
}

static struct pod_set make_set(const struct maker *maker)
{
    static const int64_t sizes[] = {1, 1, 2, 2, 3, 4, 4, 6, 8};
    struct quota_amount *requests = ARENA_NEW(maker->arena, struct quota_amount, SETUP_RESOURCES);
    bool *barred = ARENA_NEW(maker->arena, bool, SETUP_FLAVORS);
    struct pod_set set = {requests, 0, barred};

    if (!oddly(maker, 10))
        requests[set.request_count++] =
            (struct quota_amount){0, sizes[below(maker, G_N_ELEMENTS(sizes))]};
    if (!oddly(maker, 4))
        requests[set.request_count++] = (struct quota_amount){1, 1 + below(maker, 10)};
    if (oddly(maker, maker->has_two_groups ? 2 : 40))
        requests[set.request_count++] = (struct quota_amount){2, 1 + below(maker, 10)};
    for (uint32_t f = 0; f < SETUP_FLAVORS; f++)
        barred[f] = oddly(maker, 12);
    return set;
}

static void add_workloads(const struct maker *maker, uint32_t first_queue, uint32_t queues)
{
    struct quota_setup *setup = maker->setup;
    uint32_t spec_count = oddly(maker, 2) ? 1 + setup->workload_count / 4 : setup->workload_count;
    struct workload_spec *specs = ARENA_NEW(maker->arena, struct workload_spec, spec_count);
    uint32_t priorities = 1 + below(maker, 4);
    int64_t now_ms = 0;

    for (uint32_t s = 0; s < spec_count; s++) {
        struct pod_set *sets = ARENA_NEW(maker->arena, struct pod_set, SETUP_SETS);

        specs[s] = (struct workload_spec){s, first_queue + below(maker, queues),
                                          (int32_t)below(maker, priorities), sets, 1};
        specs[s].set_count += oddly(maker, 8);
        for (uint32_t set = 0; set < specs[s].set_count; set++)
            sets[set] = make_set(maker);
    }
    for (uint32_t w = 0; w < setup->workload_count; w++) {
        struct trial_workload *workload = &setup->workloads[w];

        now_ms += oddly(maker, 5) ? 300 * below(maker, 2) : 1000 * (1 + below(maker, 100));
        workload->number = w;
        workload->spec = &specs[below(maker, spec_count)];
        workload->arrival_ms = now_ms;
        workload->duration_ms = 1000 * (int64_t)(100 + below(maker, 2000));
        workload->deletion_ms =
            oddly(maker, 8) ? now_ms + 1000 * (int64_t)below(maker, 1000) : NO_LIMIT;
    }
}

struct quota_setup *quota_setup_create(uint32_t seed, struct setup_style style)
{
    static const unsigned strategies[] = {AT_MOST_FINAL_SHARE, BELOW_INITIAL_SHARE};
    struct arena *arena = arena_create();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct quota_setup *setup =
        ARENA_MAKE(arena, struct quota_setup, .arena = arena, .workload_count = style.workloads,
                   .workloads = ARENA_NEW(arena, struct trial_workload, style.workloads));
    struct maker maker = {setup, arena, random, style, false, 0};
    uint32_t cohorts = style.has_levels ? 2 + below(&maker, 3) : 1;
    uint32_t queues = 2 + below(&maker, style.has_oddities ? 5 : 3);
    bool preempts = !oddly(&maker, 4);

    maker.has_two_groups = oddly(&maker, 4);
    maker.flavor_count = oddly(&maker, 3) ? 1 : 1 + below(&maker, SETUP_FLAVORS);
    setup->quotas = (struct quotas){.resources = arena_pointers(arena),
                                    .flavors = arena_array(arena, sizeof(struct flavor)),
                                    .nodes = arena_array(arena, sizeof(struct quota_node))};
    if (style.is_fair)
        setup->quotas.fair_strategies = oddly(&maker, 3)
                                            ? strategies[below(&maker, 2)]
                                            : AT_MOST_FINAL_SHARE | BELOW_INITIAL_SHARE;
    for (uint32_t r = 0; r < SETUP_RESOURCES; r++)
        g_ptr_array_add(setup->quotas.resources, arena_printf(arena, "resource-%u", r));
    for (uint32_t f = 0; f < SETUP_FLAVORS; f++)
        g_array_append_vals(setup->quotas.flavors, &(struct flavor){.name = "flavor"}, 1);
    for (uint32_t c = 0; c < cohorts; c++)
        add_node(&maker, true, c && !oddly(&maker, 10) ? below(&maker, c) : NO_QUOTA_NODE, false);
    for (uint32_t q = 0; q < queues; q++)
        add_node(&maker, false, oddly(&maker, 15) ? NO_QUOTA_NODE : below(&maker, cohorts),
                 preempts);
    add_workloads(&maker, cohorts, queues);
    return setup;
}

void quota_setup_destroy(struct quota_setup *setup)
{
    arena_destroy(setup->arena);
}

static void record(struct trial_workload *workload, int64_t number)
{
    workload->history = workload->history * UINT64_C(1099511628211) + (uint64_t)number + 1;
}

void trial_admit(struct trial_workload *workload, int64_t now_ms)
{
    workload->is_admitted = true;
    workload->next_ms = MIN(workload->deletion_ms, now_ms + workload->duration_ms);
    record(workload, now_ms);
    for (uint32_t set = 0; set < workload->spec->set_count; set++)
        for (uint32_t group = 0; group < SETUP_GROUPS; group++)
            record(workload, workload->flavors[set][group]);
}

void trial_evict(struct quota_setup *setup, struct trial_workload *workload,
                 const struct trial_workload *preemptor, int64_t now_ms)
{
    setup->evictions++;
    workload->is_admitted = false;
    workload->next_ms = workload->deletion_ms;
    record(workload, now_ms);
    record(workload, preemptor->number);
}

int64_t play_setup(struct quota_setup *setup, const struct trial_scheduler *scheduler, void *state,
                   int64_t until_ms)
{
    struct trial_workload *end = setup->workloads + setup->workload_count;

    for (struct trial_workload *workload = setup->workloads; workload < end; workload++)
        workload->next_ms = workload->arrival_ms;
    for (;;) {
        struct trial_workload *next = setup->workloads;
        int64_t now_ms;

        for (struct trial_workload *workload = next; workload < end; workload++)
            next = workload->next_ms < next->next_ms ? workload : next;
        now_ms = next->next_ms;
        if (now_ms >= until_ms)
            return NO_LIMIT;
        next->is_gone = next->handle;
        next->next_ms = next->is_gone ? NO_LIMIT : next->deletion_ms;
        (next->is_gone ? scheduler->finish : scheduler->submit)(state, next);
        next->is_admitted = false;
        if (!scheduler->settle(state, now_ms))
            return now_ms;
    }
}
