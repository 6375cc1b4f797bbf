/* Seeded random clusters and requests. Every decision is checked against the naive ledger, and
 * every placement against the plain scan. */
#include <string.h>

#include "migpolicy/scheduler.h"
#include "migpolicy/supply.h"
#include "policies/oracle/scan.h"
#include "policies/tests/ledger.h"
#include "policies/tests/testing.h"

#define MOST_NODES 80
#define MOST_GPUS 3
#define REQUESTS 24
#define MOST_RUNNING 600
#define MOST_DEVICES 9
#define PLAIN_SEEDS 24

struct world {
    GRand *random;
    bool has_parts; /* Most requests are for parts of GPUs, with memory and cores. */
    uint32_t node_count;
    struct mig_node_spec nodes[MOST_NODES];
    struct mig_gpu_spec gpus[MOST_NODES][MOST_GPUS];
    struct ledger ledgers[MOST_NODES];
    struct mig_want wants[REQUESTS][3];
    struct mig_want_details details[REQUESTS][3];
    struct mig_claim_match matches[REQUESTS][3];
    const struct mig_request *requests[REQUESTS];
    struct mig_cluster *cluster;
    size_t running_count;
    struct running {
        struct mig_pod pod;
        uint32_t node;
        struct mig_device devices[MOST_DEVICES];
    } running[MOST_RUNNING];
};

static unsigned below(const struct world *world, size_t bound)
{
    return (unsigned)g_rand_int_range(world->random, 0, (gint32)bound);
}

static void make_node(struct world *world, uint32_t index)
{
    static const char *const models[] = {"H100-SXM5-80GB", "H100-SXM5-80GB", "A100-SXM4-40GB",
                                         "T4"};
    static const struct mig_instance balanced[] = {{4, 4}, {3, 0}, {0, 2}, {0, 3}};
    static const struct mig_gpu_spec modes[] = {{MIG_MODE_OFF, NULL, 0},
                                                {MIG_MODE_DYNAMIC, NULL, 0},
                                                {MIG_MODE_DYNAMIC, NULL, 0},
                                                {MIG_MODE_FIXED, balanced, 4}};
    static const struct mig_shared_resource shared[] = {
        {"nvidia.com/gpu", 2}, {"nvidia.com/mig-3g.40gb", 3}, {"nvidia.com/mig-1g.10gb", 2}};
    static const struct mig_plugin_config time_slicing = {.shared = shared, .shared_count = 3};
    static const struct mig_taint taint = {"reserved", NULL, MIG_EFFECT_NO_SCHEDULE};
    struct mig_node_spec *node = &world->nodes[index];

    *node = (struct mig_node_spec){.name = "node", .gpus = world->gpus[index], .taints = &taint};
    node->model = mig_catalogue_find(models[below(world, G_N_ELEMENTS(models))]);
    node->gpu_count = below(world, MOST_GPUS + 1);
    node->plugin = below(world, 3) ? NULL : &time_slicing;
    node->cpu_milli = below(world, 2) ? MIG_NO_LIMIT : 8 + below(world, 24);
    node->pod_limit = below(world, 4) ? 30 : 4;
    node->taint_count = below(world, 6) == 0;
    for (unsigned gpu = 0; gpu < node->gpu_count; gpu++)
        world->gpus[index][gpu] =
            modes[node->model->profile_count ? below(world, G_N_ELEMENTS(modes)) : 0];
    if (world->has_parts) {
        static const struct mig_label labels[][2] = {
            {{MIG_LABEL_MEMORY, "15360"}, {MIG_LABEL_SPLIT, "2"}},
            {{MIG_LABEL_MEMORY, "23028"}, {MIG_LABEL_SPLIT, "10"}},
            {{MIG_LABEL_MEMORY, "287999"}, {MIG_LABEL_CORES, "150"}}};

        node->labels = labels[below(world, G_N_ELEMENTS(labels))];
        node->label_count = below(world, 4) ? 2 : 1;
    }
    world->ledgers[index].node = node;
}

static void make_part(struct world *world, size_t index, size_t want)
{
    static const uint32_t sizes[] = {1000, 5120, 7676, 7681, 20000, 96000};
    static const uint32_t cores[] = {0, 0, 0, 30, 50, 50, 100};
    struct mig_want_details *details = &world->details[index][want];

    details->cores = cores[below(world, G_N_ELEMENTS(cores))];
    if (below(world, 4))
        details->memory_mib = sizes[below(world, G_N_ELEMENTS(sizes))];
    else
        details->memory_percent = 25 * (1 + below(world, 4));
    world->matches[index][want] = mig_details_match(details);
    world->wants[index][want] = (struct mig_want){.resource = MIG_GPU_RESOURCE,
                                                  .count = below(world, 4) ? 1 : 2,
                                                  .share = below(world, 5) ? 1 : 300000,
                                                  .matches = &world->matches[index][want]};
    world->wants[index][want].match_count = world->wants[index][want].share == 1;
}

static void make_request(struct world *world, size_t index)
{
    static const char *const resources[] = {"nvidia.com/gpu",
                                            "nvidia.com/mig-4g.40gb",
                                            "nvidia.com/mig-3g.40gb",
                                            "nvidia.com/mig-2g.20gb",
                                            "nvidia.com/mig-1g.20gb",
                                            "nvidia.com/mig-1g.10gb",
                                            "nvidia.com/mig-1g.10gb.me",
                                            "nvidia.com/mig-1g.5gb"};
    static const struct mig_toleration toleration = {.any_value = true};
    static const size_t kinds[] = {0, 1, 1, 1, 1, 1, 2, 2, 3};
    struct mig_request_spec spec = {.wants = world->wants[index], .tolerations = &toleration};
    unsigned resource = below(world, G_N_ELEMENTS(resources));

    spec.want_count = kinds[below(world, G_N_ELEMENTS(kinds))];
    spec.toleration_count = below(world, 2);
    for (size_t i = 0; i < spec.want_count;
         i++, resource = (resource + 1 + below(world, 2)) % G_N_ELEMENTS(resources)) {
        struct mig_want *want = &world->wants[index][i];

        *want = (struct mig_want){.resource = resources[resource], .count = 1};
        if (world->has_parts && below(world, 4))
            make_part(world, index, i);
        else if (resource == 0 && below(world, 2))
            want->share = (1 + below(world, 9)) * 100000;
        else if (below(world, 2))
            want->count += below(world, spec.want_count == 1 ? 3 : 2);
    }
    assert_int_equal(mig_request_create(world->cluster, &spec, &world->requests[index]), MIG_OK);
}

static struct world *make_world(guint32 seed)
{
    struct world *world = g_new0(struct world, 1);

    world->random = g_rand_new_with_seed(seed);
    world->has_parts = seed > PLAIN_SEEDS;
    world->node_count = 1 + below(world, seed % 8 ? 6 : MOST_NODES);
    for (uint32_t i = 0; i < world->node_count; i++)
        make_node(world, i);
    assert_int_equal(mig_cluster_create(world->nodes, world->node_count, &world->cluster), MIG_OK);
    for (size_t i = 0; i < REQUESTS; i++)
        make_request(world, i);
    return world;
}

static void release_one(struct world *world)
{
    struct running *running = &world->running[below(world, world->running_count)];
    struct mig_decision held = {running->node, mig_request_device_count(running->pod.request),
                                running->devices};

    assert_int_equal(mig_cluster_release(world->cluster, &running->pod, &held), MIG_OK);
    assert_int_equal(mig_cluster_restore(world->cluster, &running->pod, &held), MIG_OK);
    assert_int_equal(mig_cluster_release(world->cluster, &running->pod, &held), MIG_OK);
    ledger_give_back(&world->ledgers[held.node], &running->pod, &held);
    *running = world->running[--world->running_count];
}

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
    struct mig_pod pod = {.request = world->requests[below(world, REQUESTS)]};
    struct mig_decision decision;
    bool fits = false;

    pod.cpu_milli = below(world, 8);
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
    ledger_take(&world->ledgers[decision.node], &pod, &decision);
    assert_int_equal(mig_cluster_commit(world->cluster, &pod, &decision), MIG_OK);
    assert_near((double)mig_node_status(world->cluster, decision.node)->held_units / MIG_GPU_UNITS,
                ledger_gpus_held(&world->ledgers[decision.node]), 1e-9);
    assert_true(!distinct || !mig_short_of_devices(pod.request, &decision));

    struct running *running = &world->running[world->running_count++];

    *running = (struct running){.pod = pod, .node = decision.node};
    memcpy(running->devices, decision.devices, decision.device_count * sizeof *decision.devices);
    return true;
}

static void check_policy(const struct mig_policy *policy, const struct mig_policy *scanning)
{
    enum {
        SEEDS = 2 * PLAIN_SEEDS,
        STEPS = 300
    };
    unsigned offered = 0;
    unsigned placed = 0;

    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        struct world *world = make_world(seed);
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
            if (world->running_count && below(world, 10) < 3) {
                release_one(world);
            } else {
                offered++;
                placed += offer_one(world, scheduler, scan, policy->distinct_devices);
            }
        }
        while (world->running_count)
            release_one(world);
        for (uint32_t node = 0; node < world->node_count; node++)
            assert_int_equal(mig_node_status(world->cluster, node)->held_units, 0);
        mig_scheduler_destroy(scan);
        mig_scheduler_destroy(scheduler);
        mig_cluster_destroy(world->cluster);
        g_rand_free(world->random);
        g_free(world);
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

static void the_scoring_policies_are_legal_and_place_whatever_fits(void **state)
{
    static const char *const names[] = {
        "hami", "instaslice", "mfi", "least-loss", "fgd", "fgd-best-fit", "fgd-gpu-packing"};

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        check_policy(mig_builtin_find(names[i]), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kube_policies_are_legal_and_place_whatever_fits),
        cmocka_unit_test(the_scoring_policies_are_legal_and_place_whatever_fits),
        cmocka_unit_test(random_is_legal_and_places_whatever_fits),
        cmocka_unit_test(first_fit_is_legal_and_equals_its_scan),
        cmocka_unit_test(best_fit_is_legal_and_equals_its_scan),
        cmocka_unit_test(replica_aware_is_legal_and_equals_its_scan),
        cmocka_unit_test(a_tabulated_cost_is_legal_and_equals_its_scan),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
