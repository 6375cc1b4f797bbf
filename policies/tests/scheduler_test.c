/* The library on its own: checked decisions, and the ways a policy can be written and paired. */
#include "migpolicy/scheduler.h"
#include "policies/tests/testing.h"

#define NODES 3

enum {
    SMALL = 0,
    HALF = 4
}; /* 1g.10gb and 3g.40gb. */

struct fixture {
    struct mig_node_spec nodes[NODES];
    struct mig_cluster *cluster;
    struct mig_pod pod; /* Two 1g.10gb and three CPUs. */
};

static int set_up(void **state)
{
    static const struct mig_gpu_spec dynamic[] = {{.mode = MIG_MODE_DYNAMIC},
                                                  {.mode = MIG_MODE_DYNAMIC}};
    static const struct mig_want want = {.resource = "nvidia.com/mig-1g.10gb", .count = 2};
    struct fixture *fixture = *state = g_new0(struct fixture, 1);

    for (size_t i = 0; i < NODES; i++)
        fixture->nodes[i] = (struct mig_node_spec){.name = "node",
                                                   .model = mig_catalogue_find("H100-SXM5-80GB"),
                                                   .gpu_count = 2,
                                                   .gpus = dynamic,
                                                   .cpu_milli = 7000,
                                                   .pod_limit = MIG_NO_LIMIT};
    fixture->pod.cpu_milli = 3000;
    return mig_cluster_create(fixture->nodes, NODES, &fixture->cluster) != MIG_OK ||
           mig_request_create(fixture->cluster,
                              &(struct mig_request_spec){.wants = &want, .want_count = 1},
                              &fixture->pod.request) != MIG_OK;
}

static int tear_down(void **state)
{
    mig_cluster_destroy(((struct fixture *)*state)->cluster);
    g_free(*state);
    return 0;
}

static enum mig_status commit(struct fixture *fixture, uint32_t node, struct mig_device first,
                              struct mig_device second)
{
    return mig_cluster_commit(
        fixture->cluster, &fixture->pod,
        &(struct mig_decision){node, 2, (struct mig_device[]){first, second}});
}

static void an_illegal_decision_is_refused_and_changes_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct mig_device good = {.profile = SMALL, .start = 0};

    assert_int_equal(commit(fixture, NODES, good, good), MIG_NO_SUCH_NODE);
    assert_int_equal(commit(fixture, 0, good, good), MIG_DEVICE_UNAVAILABLE);
    assert_int_equal(commit(fixture, 0, good, (struct mig_device){.start = 7}),
                     MIG_DEVICE_UNAVAILABLE);
    assert_int_equal(commit(fixture, 0, good, (struct mig_device){.gpu = 2}),
                     MIG_DEVICE_UNAVAILABLE);
    assert_int_equal(commit(fixture, 0, good, (struct mig_device){.start = 1, .replica = 1}),
                     MIG_DEVICE_UNAVAILABLE);
    assert_int_equal(commit(fixture, 0, good, (struct mig_device){.profile = HALF, .start = 4}),
                     MIG_WRONG_DEVICE_KIND);
    assert_int_equal(commit(fixture, 0, good, (struct mig_device){.profile = 200}),
                     MIG_WRONG_DEVICE_KIND);
    assert_int_equal(
        mig_cluster_commit(fixture->cluster, &fixture->pod, &(struct mig_decision){0, 1, &good}),
        MIG_WRONG_DEVICE_COUNT);
    assert_int_equal(mig_node_status(fixture->cluster, 0)->held_units, 0);
    assert_int_equal(mig_node_status(fixture->cluster, 0)->cpu_free_milli, 7000);
    assert_int_equal(mig_gpu_status(fixture->cluster, 0, 0)->state, MIG_EMPTY_STATE);
}

static void a_node_runs_out_of_cpu_and_a_release_must_match(void **state)
{
    struct fixture *fixture = *state;
    struct mig_device never_taken[] = {{.start = 0}, {.start = 5}};

    assert_int_equal(
        commit(fixture, 0, (struct mig_device){.start = 0}, (struct mig_device){.start = 1}),
        MIG_OK);
    assert_int_equal(
        commit(fixture, 0, (struct mig_device){.start = 2}, (struct mig_device){.start = 3}),
        MIG_OK);
    assert_int_equal(
        commit(fixture, 0, (struct mig_device){.start = 4}, (struct mig_device){.start = 5}),
        MIG_NODE_UNFIT);
    assert_int_equal(mig_cluster_check(fixture->cluster, &fixture->pod, 0), MIG_UNFIT_CPU);
    assert_int_equal(mig_cluster_release(fixture->cluster, &fixture->pod,
                                         &(struct mig_decision){0, 2, never_taken}),
                     MIG_DEVICE_NOT_HELD);
    assert_int_equal(mig_node_status(fixture->cluster, 0)->held_units, MIG_GPU_UNITS / 2);
}

/* The decision is written "node: gpu@start gpu@start". */
static void check_decision(struct fixture *fixture, const struct mig_policy *placement,
                           const struct mig_policy *allocation, const char *expected)
{
    struct mig_scheduler *scheduler = NULL;
    struct mig_decision decision;

    assert_int_equal(mig_scheduler_create(fixture->cluster,
                                          &(struct mig_scheduler_spec){.placement = placement,
                                                                       .allocation = allocation},
                                          &scheduler),
                     MIG_OK);

    enum mig_status status = mig_scheduler_decide(scheduler, &fixture->pod, &decision);
    g_autofree char *text =
        status != MIG_OK ? g_strdup("waits")
                         : g_strdup_printf("%u: %u@%u %u@%u", decision.node,
                                           decision.devices[0].gpu, decision.devices[0].start,
                                           decision.devices[1].gpu, decision.devices[1].start);

    assert_string_equal(text, expected);
    mig_scheduler_destroy(scheduler);
}

static bool choose_last(struct mig_context *context, const struct mig_pod *pod,
                        struct mig_decision *decision)
{
    for (decision->node = NODES - 1; !mig_fits(context, pod, decision->node);)
        decision->node--;
    for (uint8_t start = 2; start < 4; start++)
        decision->devices[decision->device_count++] = (struct mig_device){.gpu = 1, .start = start};
    return true;
}

static int64_t prefer_high_starts(const struct mig_geometry *geometry, struct mig_move move)
{
    (void)geometry;
    return -move.start;
}

static bool allocate_on_node_1_only(struct mig_context *context, const struct mig_pod *pod,
                                    struct mig_decision *decision)
{
    return decision->node == 1 && mig_builtin_find("first-fit")->allocate(context, pod, decision);
}

static void any_two_policies_pair(void **state)
{
    const struct mig_policy last = {.abi = MIG_POLICY_ABI, .name = "last", .choose = choose_last};
    const struct mig_policy high = {
        .abi = MIG_POLICY_ABI, .name = "high", .cost = prefer_high_starts};
    const struct mig_policy *first_fit = mig_builtin_find("first-fit");

    check_decision(*state, first_fit, NULL, "0: 0@0 0@1");
    check_decision(*state, mig_builtin_find("best-fit"), NULL, "0: 0@6 0@4");
    check_decision(*state, &last, NULL, "2: 1@2 1@3");
    check_decision(*state, &last, first_fit, "2: 0@0 0@1");
    check_decision(*state, first_fit, &last, "0: 1@2 1@3");
    check_decision(*state, &high, NULL, "0: 0@6 1@6");
    check_decision(*state, &last, &high, "2: 0@6 1@6");
}

static void placement_tries_another_node_when_allocation_declines(void **state)
{
    const struct mig_policy picky = {
        .abi = MIG_POLICY_ABI, .name = "picky", .allocate = allocate_on_node_1_only};
    struct fixture *fixture = *state;

    for (size_t i = 0; i < mig_builtin_count(); i++)
        check_decision(fixture, mig_builtin_policy(i), &picky, "1: 0@0 0@1");
    fixture->pod.bound = true;
    fixture->pod.node = 2;
    check_decision(fixture, &picky, NULL, "waits");
}

static void a_policy_of_another_abi_is_refused(void **state)
{
    const struct mig_policy future = {
        .abi = MIG_POLICY_ABI + 1, .name = "future", .choose = choose_last};
    struct mig_scheduler *scheduler = NULL;

    assert_int_equal(mig_scheduler_create(((struct fixture *)*state)->cluster,
                                          &(struct mig_scheduler_spec){.placement = &future},
                                          &scheduler),
                     MIG_BAD_POLICY);
}

/* Three nodes, each with two GPUs and seven starts: 42 equally likely places for a first device. */
static void random_is_uniform_over_nodes_and_placements(void **state)
{
    enum {
        PLACES = NODES * 2 * 7,
        DRAWS = PLACES * 500
    };
    struct fixture *fixture = *state;
    struct mig_scheduler *scheduler = NULL;
    unsigned counts[PLACES] = {0};
    double chi_squared = 0;

    assert_int_equal(mig_scheduler_create(fixture->cluster,
                                          &(struct mig_scheduler_spec){
                                              .placement = mig_builtin_find("random"), .seed = 1},
                                          &scheduler),
                     MIG_OK);
    for (int i = 0; i < DRAWS; i++) {
        struct mig_decision decision;

        assert_int_equal(mig_scheduler_decide(scheduler, &fixture->pod, &decision), MIG_OK);
        counts[(decision.node * 2 + decision.devices->gpu) * 7 + decision.devices->start]++;
    }
    for (size_t i = 0; i < PLACES; i++)
        chi_squared += (counts[i] - 500.0) * (counts[i] - 500.0) / 500;
    assert_true(chi_squared < 74.7); /* The 99.9th percentile for 41 degrees of freedom. */
    mig_scheduler_destroy(scheduler);
}

struct fussy {
    unsigned calls;
    uint32_t good_node; /* The only one that it accepts, but 0 stands for all. */
};

static struct fussy fussy;

static bool allocate_fussily(struct mig_context *context, const struct mig_pod *pod,
                             struct mig_decision *decision)
{
    fussy.calls++;
    return (fussy.good_node == decision->node || fussy.good_node == 0) &&
           mig_builtin_find("first-fit")->allocate(context, pod, decision);
}

static void a_pod_that_was_declined_everywhere_costs_no_second_walk(void **state)
{
    enum {
        MANY = 200
    };
    const struct mig_policy policy = {
        .abi = MIG_POLICY_ABI, .name = "fussy", .allocate = allocate_fussily};
    g_autofree struct mig_node_spec *nodes = g_new(struct mig_node_spec, MANY);
    struct mig_cluster *cluster = NULL;
    struct mig_scheduler *scheduler = NULL;
    struct mig_pod pod = {.cpu_milli = 1};
    struct mig_decision decision;

    for (size_t i = 0; i < MANY; i++)
        nodes[i] = ((struct fixture *)*state)->nodes[0];
    assert_int_equal(mig_cluster_create(nodes, MANY, &cluster), MIG_OK);
    assert_int_equal(mig_request_create(cluster,
                                        mig_request_spec(((struct fixture *)*state)->pod.request),
                                        &pod.request),
                     MIG_OK);
    assert_int_equal(
        mig_scheduler_create(cluster,
                             &(struct mig_scheduler_spec){
                                 .placement = mig_builtin_find("first-fit"), .allocation = &policy},
                             &scheduler),
        MIG_OK);
    fussy = (struct fussy){.good_node = MIG_NO_NODE};
    for (int i = 0; i < 11; i++)
        assert_int_equal(mig_scheduler_decide(scheduler, &pod, &decision), MIG_NO_PLACE);
    assert_int_equal(fussy.calls, MANY + 10);

    /* A node that has changed is asked about at once. */
    fussy.good_node = 150;
    assert_int_equal(
        mig_cluster_commit(
            cluster, &pod,
            &(struct mig_decision){150, 2, (struct mig_device[]){{.start = 0}, {.start = 1}}}),
        MIG_OK);
    assert_int_equal(mig_scheduler_decide(scheduler, &pod, &decision), MIG_OK);
    assert_int_equal(decision.node, 150);

    /* A policy that changes its mind is heard, and the pod gets the first node as usual. */
    fussy.good_node = MIG_NO_NODE;
    for (int i = 0; i < 3; i++)
        assert_int_equal(mig_scheduler_decide(scheduler, &pod, &decision), MIG_NO_PLACE);
    fussy.good_node = 0;
    assert_int_equal(mig_scheduler_decide(scheduler, &pod, &decision), MIG_OK);
    assert_int_equal(decision.node, 0);
    mig_scheduler_destroy(scheduler);
    mig_cluster_destroy(cluster);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void a_plugin_that_wraps_a_builtin_may_call_its_destroy(void **state)
{
    (void)state;
    for (size_t i = 0; i < mig_builtin_count(); i++)
        assert_true(!mig_builtin_policy(i)->create || mig_builtin_policy(i)->destroy);
}

static void a_program_of_a_later_abi_is_refused(void **state)
{
    struct fixture *fixture = *state;
    struct mig_scheduler_spec spec = {.placement = mig_builtin_find("first-fit")};

    assert_int_equal(mig_cluster_create_for_abi(fixture->nodes, NODES, NULL, MIG_POLICY_ABI + 1),
                     MIG_BAD_ABI);
    assert_int_equal(
        mig_scheduler_create_for_abi(fixture->cluster, &spec, NULL, MIG_POLICY_ABI + 1),
        MIG_BAD_ABI);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugin_that_wraps_a_builtin_may_call_its_destroy),
        cmocka_unit_test_setup_teardown(a_program_of_a_later_abi_is_refused, set_up, tear_down),
        TEST(an_illegal_decision_is_refused_and_changes_nothing),
        TEST(a_node_runs_out_of_cpu_and_a_release_must_match),
        TEST(a_pod_that_was_declined_everywhere_costs_no_second_walk),
        TEST(any_two_policies_pair),
        TEST(placement_tries_another_node_when_allocation_declines),
        TEST(a_policy_of_another_abi_is_refused),
        TEST(random_is_uniform_over_nodes_and_placements),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
