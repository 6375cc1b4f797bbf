/* Seeded random clusters and requests. Every decision is checked against the naive ledger, and
 * every placement against the plain scan. */
#include "migpolicy/supply.h"
#include "policies/builtin/fgd/paper_terms.h"
#include "policies/oracle/scan.h"
#include "policies/tests/world.h"

#ifdef __SANITIZE_ADDRESS__
#define SEEDS_OF_A_KIND 8 /* Each takes several times as long there. */
#else
#define SEEDS_OF_A_KIND 24
#endif

static void check_same_decision(struct mig_scheduler *scan, const struct mig_pod *pod,
                                enum mig_status status, const struct mig_decision *decision)
{
    struct mig_decision expected;

    assert_int_equal(mig_scheduler_decide(scan, pod, &expected), status);
    assert_int_equal(decision->node, expected.node);
    for (uint32_t i = 0; i < expected.device_count; i++)
        assert_true(decision->devices[i].gpu == expected.devices[i].gpu &&
                    decision->devices[i].start == expected.devices[i].start);
}

/* Where the devices can be had, the amounts must not say that too little is free. */
static void check_supply(const struct world *world, const struct mig_pod *pod, uint32_t node)
{
    const struct mig_request_spec *spec = mig_request_spec(pod->request);
    struct mig_supply supply;

    mig_node_supply(world->cluster, pod->request, node, &supply);
    assert_int_equal(supply.pods > 0, mig_devices_fit(world->cluster, pod->request, node));
    for (size_t i = 0; supply.pods && i < spec->want_count; i++)
        assert_true(MIN(supply.wants[i].by_memory, supply.wants[i].by_compute) >=
                    mig_want_amount(&spec->wants[i]));
}

/* True if the pod was placed. */
static bool offer_one(struct world *world, struct mig_scheduler *scheduler,
                      struct mig_scheduler *scan, bool distinct)
{
    struct mig_pod pod = {.request = world->requests[world_below(world, REQUESTS)]};
    struct mig_decision decision;
    bool fits = false;

    pod.cpu_milli = world_below(world, 8);
    for (uint32_t node = 0; node < world->node_count; node++) {
        bool expected = ledger_fits(&world->ledgers[node], &pod, distinct);

        assert_int_equal(mig_scheduler_fits(scheduler, &pod, node), expected);
        check_supply(world, &pod, node);
        fits |= expected;
    }

    enum mig_status status = mig_scheduler_decide(scheduler, &pod, &decision);

    assert_int_equal(status, fits ? MIG_OK : MIG_NO_PLACE);
    if (scan)
        check_same_decision(scan, &pod, status, &decision);
    if (!fits)
        return false;
    world_commit(world, &pod, &decision);
    assert_true(!distinct || !mig_short_of_devices(pod.request, &decision));
    return true;
}

static void check_policy(const struct mig_policy *policy, const struct mig_policy *scanning)
{
    enum {
        STEPS = 300
    };
    unsigned offered = 0;
    unsigned placed = 0;

    for (guint32 seed = 1; seed <= WORLD_KINDS * SEEDS_OF_A_KIND; seed++) {
        struct world *world =
            world_create(seed, (seed - 1) / SEEDS_OF_A_KIND, seed % 8 ? 6 : MOST_NODES);
        struct mig_scheduler *scheduler = NULL;
        struct mig_scheduler *scan = NULL;

        assert_int_equal(
            mig_scheduler_create(world->cluster,
                                 &(struct mig_scheduler_spec){.placement = policy, .seed = seed},
                                 &scheduler),
            MIG_OK);
        if (scanning)
            assert_int_equal(
                mig_scheduler_create(
                    world->cluster,
                    &(struct mig_scheduler_spec){.placement = scanning,
                                                 .allocation = scanning->allocate ? NULL : policy},
                    &scan),
                MIG_OK);
        for (int step = 0; step < STEPS; step++) {
            if (world->running_count && world_below(world, 10) < 3) {
                world_release_one(world);
            } else {
                offered++;
                placed += offer_one(world, scheduler, scan, policy->distinct_devices);
            }
        }
        mig_scheduler_destroy(scan);
        mig_scheduler_destroy(scheduler);
        world_destroy(world);
    }
    assert_in_range(placed, offered / 5, offered * 4 / 5); /* Both outcomes were well tried. */
}

static void random_is_legal_and_places_whatever_fits(void **state)
{
    (void)state;
    check_policy(mig_builtin_find("random"), NULL);
}

static void first_fit_is_legal_and_equals_its_scan(void **state)
{
    (void)state;
    check_policy(mig_builtin_find("first-fit"), &scan_first_fit);
}

static void best_fit_is_legal_and_equals_its_scan(void **state)
{
    (void)state;
    check_policy(mig_builtin_find("best-fit"), &scan_best_fit);
}

static void replica_aware_is_legal_and_equals_its_scan(void **state)
{
    (void)state;
    check_policy(mig_builtin_find("replica-aware"), &scan_replica_aware);
}

static int64_t options_lost(const struct mig_geometry *geometry, struct mig_move move)
{
    return mig_open_options(geometry, move.before) - mig_open_options(geometry, move.after);
}

static uint32_t scan_for_options_lost(struct mig_context *context, const struct mig_pod *pod)
{
    return scan_cheapest_cut(context, pod, options_lost);
}

static void a_tabulated_cost_is_legal_and_equals_its_scan(void **state)
{
    (void)state;
    check_policy(&(struct mig_policy){.abi = MIG_POLICY_ABI, .name = "table", .cost = options_lost},
                 &(struct mig_policy){
                     .abi = MIG_POLICY_ABI, .name = "scan", .place = scan_for_options_lost});
}

static void the_kube_policies_are_legal_and_place_whatever_fits(void **state)
{
    (void)state;
    check_policy(mig_builtin_find("kube-default"), NULL);
    check_policy(mig_builtin_find("nvidia-packed"), NULL);
}

static int32_t score_what_is_left(struct mig_context *context, const struct mig_pod *pod,
                                  uint32_t node)
{
    struct fgd_pod wanted = fgd_pod_on(context->cluster, pod, node);
    struct fgd_node state;

    fgd_node_of(context->cluster, node, &state);
    return (int32_t)((1 - ((fgd_free_cpu(&state) - (double)wanted.cpu_milli) / 128000 * 0.5 +
                           (state.total - wanted.units * wanted.gpus) / 8000 * 0.5)) *
                     100);
}

static uint32_t scan_what_is_left(struct mig_context *context, const struct mig_pod *pod)
{
    return scan_highest_score(context, pod, score_what_is_left);
}

static void fgd_best_fit_is_legal_and_equals_its_scan(void **state)
{
    static const struct mig_policy scanning = {.abi = MIG_POLICY_ABI,
                                               .name = "scan",
                                               .place = scan_what_is_left,
                                               .allocate = fgd_allocate_tightest};

    (void)state;
    check_policy(mig_builtin_find("fgd-best-fit"), &scanning);
}

static void the_scoring_policies_are_legal_and_place_whatever_fits(void **state)
{
    static const char *const names[] = {"hami",       "instaslice", "mfi",
                                        "least-loss", "fgd",        "fgd-gpu-packing"};

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        check_policy(mig_builtin_find(names[i]), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kube_policies_are_legal_and_place_whatever_fits),
        cmocka_unit_test(the_scoring_policies_are_legal_and_place_whatever_fits),
        cmocka_unit_test(fgd_best_fit_is_legal_and_equals_its_scan),
        cmocka_unit_test(random_is_legal_and_places_whatever_fits),
        cmocka_unit_test(first_fit_is_legal_and_equals_its_scan),
        cmocka_unit_test(best_fit_is_legal_and_equals_its_scan),
        cmocka_unit_test(replica_aware_is_legal_and_equals_its_scan),
        cmocka_unit_test(a_tabulated_cost_is_legal_and_equals_its_scan),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
