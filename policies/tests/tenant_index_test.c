/* The index of tenants against trying every node, on seeded random clusters. */
#include "migpolicy/migpolicy.h"
#include "policies/tests/world.h"

#define SEEDS 36
#define STEPS 500
#define BUDGETS 2

struct bench {
    struct world *world;
    struct mig_tenancy tenancy;
    struct mig_tenant tenants[MOST_RUNNING];
    int32_t allowed[BUDGETS];
    int32_t priorities;
};

/* A pod's `owner` is its number. Several start at each instant. */
static size_t list(void *data, uint32_t node, struct mig_tenant **tenants)
{
    struct bench *bench = data;
    size_t count = 0;

    for (struct running *own = bench->world->running;
         own < bench->world->running + bench->world->running_count; own++)
        if (own->held.node == node)
            bench->tenants[count++] =
                (struct mig_tenant){&own->pod,
                                    {node, own->held.device_count, own->devices},
                                    own->pod.owner / 8,
                                    own->pod.owner,
                                    own};
    *tenants = bench->tenants;
    return count;
}

static size_t covering(void *data, const struct mig_tenant *tenant, const uint32_t **budgets)
{
    static const uint32_t all[BUDGETS] = {0, 1};

    (void)data;
    *budgets = &all[tenant->pod->owner % 2];
    return tenant->pod->owner % 5 == 0;
}

static char *describe(struct mig_eviction eviction)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "node %u:", eviction.node);
    for (size_t i = 0; i < eviction.victim_count; i++)
        g_string_append_printf(text, " %u", eviction.victims[i].pod->owner);
    return g_string_free(text, false);
}

/* True if the pod has victims. */
static bool check_pod(struct bench *bench, struct mig_tenant_index *index,
                      const struct mig_budgets *budgets, const struct mig_pod *pod)
{
    struct mig_eviction plain = mig_preemption_choose_within(&bench->tenancy, budgets, pod, 0);
    g_autofree char *expected = describe(plain);
    g_autofree char *found = describe(mig_tenant_index_choose(index, pod, 0));

    assert_string_equal(found, expected);
    for (uint32_t node = 0; node < bench->world->node_count; node++)
        if (!mig_tenant_index_may_help(index, pod, node))
            assert_int_equal(mig_preemption_first_helped(&bench->tenancy, &pod, 1, node), 1);
    return plain.victim_count > 0;
}

static void release_one(struct world *world, struct mig_tenant_index *index)
{
    int64_t slots[MOST_NODES] = {0};

    for (uint32_t node = 0; node < world->node_count; node++)
        slots[node] = mig_node_status(world->cluster, node)->pod_slots_free;
    world_release_one(world);
    for (uint32_t node = 0; node < world->node_count; node++)
        if (slots[node] != mig_node_status(world->cluster, node)->pod_slots_free)
            mig_tenant_index_forget(index, node);
}

static unsigned count_preemptions(guint32 seed)
{
    struct world *world = world_create(seed, seed % 4 % WORLD_KINDS, 12);
    g_autofree struct bench *bench = g_new0(struct bench, 1);
    struct mig_budgets all_budgets = {bench->allowed, covering, NULL};
    const struct mig_budgets *budgets = seed % 5 ? NULL : &all_budgets;
    struct mig_scheduler_spec spec = {
        .placement = mig_builtin_find(seed % 7 ? "best-fit" : "replica-aware")};
    struct mig_scheduler *scheduler = NULL;
    unsigned preemptions = 0;

    assert_int_equal(mig_scheduler_create(world->cluster, &spec, &scheduler), MIG_OK);
    *bench = (struct bench){world,
                            {world->cluster, scheduler, list, bench},
                            .allowed = {0, 1},
                            .priorities = seed % 3 ? 3 : 1000};

    struct mig_tenant_index *index = mig_tenant_index_create(&bench->tenancy, budgets);

    for (uint32_t step = 1; step <= STEPS; step++) {
        struct mig_pod pod = {world->requests[world_below(world, REQUESTS)], world_below(world, 8),
                              world_below(world, 8),
                              .priority = (int32_t)world_below(world, (size_t)bench->priorities),
                              .owner = step};
        struct mig_decision decision;

        if (mig_scheduler_decide(scheduler, &pod, &decision) == MIG_OK) {
            world_commit(world, &pod, &decision);
            mig_tenant_index_forget(index, decision.node);
        } else {
            preemptions += check_pod(bench, index, budgets, &pod);
        }
        if (world->running_count && step % 8 == 0)
            release_one(world, index);
    }
    mig_tenant_index_destroy(index);
    mig_scheduler_destroy(scheduler);
    world_destroy(world);
    return preemptions;
}

static void the_index_chooses_the_victims_of_the_plain_search(void **state)
{
    unsigned preemptions = 0;

    (void)state;
    for (guint32 seed = 1; seed <= SEEDS; seed++)
        preemptions += count_preemptions(seed);
    assert_in_range(preemptions, 1000, SEEDS * STEPS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_chooses_the_victims_of_the_plain_search),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
