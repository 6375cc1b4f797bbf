/* Preemption and trials on nodes of four T4s. The expected victims are worked out by hand from
 * kube-scheduler's rules. */
#include "migpolicy/migpolicy.h"
#include "policies/tests/testing.h"

#define MOST_NODES 150
#define GPUS 4
#define MOST_TENANTS 8
#define BUDGETS 2

struct resident {
    struct mig_pod pod;
    struct mig_device devices[GPUS];
    uint32_t budgets[BUDGETS];
    size_t budget_count;
    char name;
};

struct world {
    struct mig_node_spec nodes[MOST_NODES];
    struct resident residents[MOST_NODES][MOST_TENANTS];
    struct mig_tenant tenants[MOST_NODES][MOST_TENANTS];
    size_t counts[MOST_NODES];
    int32_t allowed[BUDGETS];
    struct mig_scheduler *scheduler;
    struct mig_tenancy tenancy;
};

static const struct mig_want gpus[GPUS + 1] = {[1] = {.resource = MIG_GPU_RESOURCE, .count = 1},
                                               [2] = {.resource = MIG_GPU_RESOURCE, .count = 2},
                                               [4] = {.resource = MIG_GPU_RESOURCE, .count = 4}};

static size_t list(void *data, uint32_t node, struct mig_tenant **tenants)
{
    struct world *world = data;

    *tenants = world->tenants[node];
    return world->counts[node];
}

static size_t covering(void *data, const struct mig_tenant *tenant, const uint32_t **budgets)
{
    const struct resident *resident = tenant->tag;

    (void)data;
    *budgets = resident->budgets;
    return resident->budget_count;
}

static struct world *make_world(const struct mig_policy *policy, size_t node_count,
                                struct mig_node_spec node)
{
    struct world *world = g_new0(struct world, 1);

    node.name = "node";
    node.model = mig_catalogue_find("T4");
    node.gpu_count = GPUS;
    node.pod_limit = MIG_NO_LIMIT;
    for (size_t i = 0; i < node_count; i++)
        world->nodes[i] = node;
    world->tenancy = (struct mig_tenancy){.list = list, .data = world};
    assert_int_equal(mig_cluster_create(world->nodes, node_count, &world->tenancy.cluster), MIG_OK);
    assert_int_equal(mig_scheduler_create(world->tenancy.cluster,
                                          &(struct mig_scheduler_spec){.placement = policy},
                                          &world->scheduler),
                     MIG_OK);
    world->tenancy.scheduler = world->scheduler;
    return world;
}

static struct world *plain_world(size_t node_count)
{
    return make_world(mig_builtin_find("best-fit"), node_count, (struct mig_node_spec){0});
}

static void free_world(struct world *world)
{
    mig_scheduler_destroy(world->scheduler);
    mig_cluster_destroy(world->tenancy.cluster);
    g_free(world);
}

static struct mig_pod pod_of(struct world *world, const struct mig_want *want, int32_t priority)
{
    struct mig_pod pod = {.priority = priority};

    assert_int_equal(mig_request_create(world->tenancy.cluster,
                                        &(struct mig_request_spec){.wants = want, .want_count = 1},
                                        &pod.request),
                     MIG_OK);
    return pod;
}

/* A node's tenants are called a, b, c, ... and start in that order. `budgets` lists digits. */
static void run_at(struct world *world, uint32_t node, struct mig_pod pod, struct mig_device first,
                   const char *budgets)
{
    size_t at = world->counts[node]++;
    struct resident *resident = &world->residents[node][at];
    struct mig_decision held = {node, mig_request_device_count(pod.request), resident->devices};

    *resident = (struct resident){.pod = pod, .name = (char)('a' + at)};
    for (uint32_t i = 0; i < held.device_count; i++, first.gpu++) {
        resident->devices[i] = first;
        resident->devices[i].profile = MIG_WHOLE_GPU;
    }
    for (; *budgets; budgets++)
        resident->budgets[resident->budget_count++] = (uint32_t)(*budgets - '0');
    assert_int_equal(mig_cluster_commit(world->tenancy.cluster, &pod, &held), MIG_OK);
    world->tenants[node][at] = (struct mig_tenant){&resident->pod, held, (int64_t)at, 0, resident};
}

/* On the node's next free GPUs. */
static void run(struct world *world, uint32_t node, unsigned count, int32_t priority,
                const char *budgets)
{
    int64_t held = mig_node_status(world->tenancy.cluster, node)->held_units / MIG_GPU_UNITS;

    run_at(world, node, pod_of(world, &gpus[count], priority),
           (struct mig_device){.gpu = (uint16_t)held}, budgets);
}

/* `expected` is "NODE:VICTIMS", or "" for no eviction. Neither budgets nor cluster may change. */
static void assert_evicts(struct world *world, struct mig_pod pod, const char *expected)
{
    int32_t allowed[BUDGETS] = {world->allowed[0], world->allowed[1]};
    int64_t held = mig_node_status(world->tenancy.cluster, 0)->held_units;
    struct mig_eviction eviction = mig_preemption_choose_within(
        &world->tenancy, &(struct mig_budgets){allowed, covering, NULL}, &pod, 0);
    g_autoptr(GString) text = g_string_new(NULL);

    if (eviction.node != MIG_NO_NODE)
        g_string_printf(text, "%u:", eviction.node);
    for (size_t i = 0; i < eviction.victim_count; i++)
        g_string_append_c(text, ((const struct resident *)eviction.victims[i].tag)->name);
    assert_string_equal(text->str, expected);
    assert_memory_equal(allowed, world->allowed, sizeof allowed);
    assert_int_equal(mig_node_status(world->tenancy.cluster, 0)->held_units, held);
}

static void pods_that_would_violate_a_budget_are_reprieved_first(void **state)
{
    struct world *world = plain_world(1);
    struct mig_pod one = pod_of(world, &gpus[1], 9);

    (void)state;
    run(world, 0, 1, 4, "");
    run(world, 0, 1, 3, "");
    run(world, 0, 1, 2, "0");
    run(world, 0, 1, 1, "01");
    assert_evicts(world, one, "0:b");
    assert_evicts(world, pod_of(world, &gpus[4], 9), "0:abcd"); /* Budgets forbid nothing. */
    world->allowed[0] = world->allowed[1] = 1; /* The more important c uses up budget 0. */
    assert_evicts(world, one, "0:c");
    world->allowed[0] = 2;
    assert_evicts(world, one, "0:d");
    world->allowed[1] = 0; /* One spent budget of two is enough. */
    assert_evicts(world, one, "0:c");
    free_world(world);
}

static void the_node_with_the_fewest_violations_wins(void **state)
{
    struct world *world = plain_world(3);
    struct mig_pod pod = pod_of(world, &gpus[4], 9);

    (void)state;
    run(world, 0, 2, 1, "0");
    run(world, 0, 2, 1, "0");
    run(world, 1, 2, 7, "");
    run(world, 1, 2, 2, "0");
    run(world, 2, 4, 5, "01");
    assert_evicts(world, pod, "2:a"); /* Nodes 1 and 2 have one each, and 5 is less than 7. */
    world->allowed[0] = 1;            /* Each node is judged against the whole budget. */
    assert_evicts(world, pod, "1:ab");
    world->allowed[0] = 2;
    assert_evicts(world, pod, "0:ab");
    free_world(world);
}

static void sampling_goes_on_until_a_node_violates_nothing(void **state)
{
    struct world *world = plain_world(MOST_NODES);
    struct mig_pod pod = pod_of(world, &gpus[4], 9);

    (void)state;
    for (uint32_t node = 0; node < MOST_NODES; node++)
        run(world, node, 4,
            node == 140  ? 1
            : node == 50 ? 3
                         : 5,
            node == 120 || node == 140 ? "1" : "0");
    assert_evicts(world, pod, "50:a"); /* All violate, so only the first 100 are compared. */
    world->allowed[1] = 1;
    assert_evicts(world, pod, "120:a");
    world->allowed[0] = 1;
    assert_evicts(world, pod, "50:a");
    free_world(world);
}

static void every_policy_evicts_the_same_parts_of_gpus(void **state)
{
    static const struct mig_want shares[] = {
        {.resource = MIG_GPU_RESOURCE, .count = 1, .share = 300000},
        {.resource = MIG_GPU_RESOURCE, .count = 1, .share = 700000}};

    (void)state;
    for (size_t i = 0; i < mig_builtin_count(); i++) {
        const struct mig_policy *policy = mig_builtin_policy(i);
        struct world *world = make_world(policy, 1, (struct mig_node_spec){0});
        struct mig_pod hopeless = pod_of(world, &gpus[4], 9);
        char text[300] = "";

        run(world, 0, 2, 9, "");
        run(world, 0, 1, 9, "");
        for (int32_t priority = 1; priority <= 3; priority++)
            run_at(world, 0, pod_of(world, &shares[0], priority), (struct mig_device){.gpu = 3},
                   "");
        assert_evicts(world, pod_of(world, &shares[1], 9), "0:dc");
        mig_preemption_explain(&world->tenancy, &hopeless, text, sizeof text);
        assert_int_equal(g_str_has_suffix(text, "preemption: 0/1 nodes are available: 1 "
                                                "Insufficient nvidia.com/gpu."),
                         g_str_has_prefix(policy->name, "kube-"));
        free_world(world);
    }
}

/* GPU 0 has both its replicas free, and the other three have none. */
static void a_policy_of_distinct_devices_evicts_for_a_second_gpu(void **state)
{
    static const struct mig_shared_resource twice = {MIG_GPU_RESOURCE, 2};
    static const struct mig_plugin_config plugin = {.shared = &twice, .shared_count = 1};

    (void)state;
    for (int distinct = 0; distinct < 2; distinct++) {
        struct world *world = make_world(mig_builtin_find(distinct ? "replica-aware" : "best-fit"),
                                         1, (struct mig_node_spec){.plugin = &plugin});

        for (uint16_t i = 2; i < 2 * GPUS; i++)
            run_at(world, 0, pod_of(world, &gpus[1], 1),
                   (struct mig_device){.gpu = i / 2, .replica = i % 2}, "");
        assert_evicts(world, pod_of(world, &gpus[2], 9), distinct ? "0:f" : "");
        free_world(world);
    }
}

static void no_policy_frees_a_claimed_device(void **state)
{
    static const struct mig_published_device device = {.profile = MIG_WHOLE_GPU};
    static const struct mig_slices slices = {&device, 1};
    static const struct mig_claim_match match = {&slices, 1U << MIG_WHOLE_GPU, 1};
    static const struct mig_want claim = {
        .resource = "gpu.nvidia.com", .count = 1, .matches = &match, .match_count = 1};

    (void)state;
    for (size_t i = 0; i < mig_builtin_count(); i++) {
        struct world *world =
            make_world(mig_builtin_policy(i), 1,
                       (struct mig_node_spec){.slices = &slices, .claims_only = true});

        run_at(world, 0, pod_of(world, &claim, 1), (struct mig_device){0}, "");
        assert_evicts(world, pod_of(world, &claim, 9), "");
        free_world(world);
    }
}

static void nobody_is_evicted_for_a_pod_that_fits_elsewhere(void **state)
{
    struct world *world = plain_world(2);

    (void)state;
    run(world, 0, 4, 1, "");
    assert_evicts(world, pod_of(world, &gpus[1], 9), "");
    mig_scheduler_avoid(world->scheduler, 1, true);
    assert_evicts(world, pod_of(world, &gpus[1], 9), "0:a");
    free_world(world);
}

static int observed_pods;

static void count_pods(struct mig_context *context, enum mig_event event, const struct mig_pod *pod,
                       const struct mig_decision *decision)
{
    (void)context, (void)pod, (void)decision;
    observed_pods += event == MIG_POD_PLACED ? 1 : -1;
}

static void an_outer_trial_undoes_what_an_inner_one_kept(void **state)
{
    struct mig_policy counting = *mig_builtin_find("first-fit");

    (void)state;
    counting.observe = count_pods;

    struct world *world = make_world(&counting, 1, (struct mig_node_spec){0});
    const struct mig_node_status *status = mig_node_status(world->tenancy.cluster, 0);
    const struct mig_tenant *tenant = &world->tenants[0][0];
    struct mig_trial *trial = mig_trial_create(world->tenancy.cluster);
    struct mig_pod pod = pod_of(world, &gpus[1], 0);
    struct mig_decision first_gpu = {0, 1, &(struct mig_device){.profile = MIG_WHOLE_GPU}};

    run(world, 0, 4, 0, "");
    for (int keep = 0; keep < 2; keep++) {
        size_t outer = mig_trial_begin(trial);

        assert_int_equal(mig_trial_place(trial, world->scheduler, &pod, &first_gpu),
                         MIG_DEVICE_UNAVAILABLE);
        assert_int_equal(mig_trial_lift(trial, tenant->pod, &tenant->held), MIG_OK);

        size_t inner = mig_trial_begin(trial);

        assert_int_equal(mig_trial_place(trial, world->scheduler, &pod, &first_gpu), MIG_OK);
        mig_trial_keep(trial, inner);
        if (keep)
            mig_trial_keep(trial, outer);
        mig_trial_roll_back(trial, outer);
        assert_int_equal(status->held_units, (keep ? 1 : 4) * MIG_GPU_UNITS);
        assert_int_equal(observed_pods, keep);
    }
    mig_trial_destroy(trial);
    free_world(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pods_that_would_violate_a_budget_are_reprieved_first),
        cmocka_unit_test(the_node_with_the_fewest_violations_wins),
        cmocka_unit_test(sampling_goes_on_until_a_node_violates_nothing),
        cmocka_unit_test(every_policy_evicts_the_same_parts_of_gpus),
        cmocka_unit_test(a_policy_of_distinct_devices_evicts_for_a_second_gpu),
        cmocka_unit_test(no_policy_frees_a_claimed_device),
        cmocka_unit_test(nobody_is_evicted_for_a_pod_that_fits_elsewhere),
        cmocka_unit_test(an_outer_trial_undoes_what_an_inner_one_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
