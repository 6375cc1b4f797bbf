/* The result's figures and warnings, against sums done by hand. */
#include "sim/tests/playing.h"

#define EXACT 1e-15
#define ALIBABA SHARED_DIR "/traces/alibaba-2023/"

static void the_window_runs_from_the_first_arrival_to_the_last(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{" H100 ", gpus: 2, mig: dynamic}]\nworkload: [{pods: [{at: 100, duration: "
             "50, requests: {3g.40gb: 1}},"
             " {at: 300, duration: 9000, requests: {gpu: 1}}]}]",
             "first-fit");

    (void)state;
    assert_int_equal(played->run->window_ms[0], 100000);
    assert_int_equal(played->run->window_ms[1], 300000);
    assert_int_equal(played->run->end_ms, 9300000);
    /* Half a GPU of two, for a quarter of the window; the other half is no use to one pod in two.
     */
    assert_near(played->run->gpu.allocation, 0.25 * 0.25, EXACT);
    assert_near(played->run->gpu.fragmentation, 0.25 * 0.25 * 0.5, EXACT);
    assert_near(played->run->gpu.allocation_at_end, 0, 0);
    assert_int_equal(played->run->gpu.free_whole_at_end, 2);
}

static void an_empty_window_gives_the_final_state(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{" H100 ", mig: [dynamic, {3g.40gb: 1, 1g.10gb: 1}, off],"
             " plugin_config: {sharing: {timeSlicing: {resources: [{name: gpu, replicas: 3}]}}}}]\n"
             "workload: [{pods: [{requests: {1g.10gb: 1}}, {requests: {gpu: 1}}]}]",
             "best-fit");

    (void)state;
    assert_near(played->run->gpu.allocation, (1.0 / 8 + 1.0 / 3) / 3, EXACT);
    /* Slice 7 beside the 1g at 6, and three slices left out of the fixed layout. */
    assert_near(played->run->gpu.stranded, (1.0 / 8 + 3.0 / 8) / 3, EXACT);
    /* The whole-GPU pod cannot use 6 + 5 free slices; the 1g pod cannot use two replicas. */
    assert_near(played->run->gpu.fragmentation, (11.0 / 8 + 2.0 / 3) / 2 / 3, EXACT);
    assert_int_equal(played->run->gpu.free_whole_at_end, 0);
}

static void free_gpus_spread_over_nodes_are_fragmented_for_a_large_pod(void **state)
{
    g_autoptr(Played) played = play(
        "cluster: [{name: n, count: 3, gpu: T4, gpus: 8, cpu: 1}]\nworkload: [{pods: ["
        "{name: four, replicas: 3, requests: {gpu: 4}, node: n-0}, {name: cpu, requests: {cpu: 1}},"
        " {node: n-1, requests: {gpu: 7}}, {node: n-2, requests: {gpu: 6}}]}]",
        "first-fit");

    (void)state;
    assert_logged(played, "four-2", "state node", "pending n-0");
    assert_near(played->run->gpu.fragmentation, 3.0 / 24,
                EXACT); /* No pod can use the 1 + 2 free. */
    assert_int_equal(figures_for(played, "cpu")->started, 1);
    assert_int_equal(figures_for(played, "nvidia.com/gpu")->still_pending, 1);
}

/* A node's free GPUs count once for each pod that wants more than those. */
static void whole_gpus_are_fragmented_as_a_count_by_hand_says(void **state)
{
    enum {
        NODES = 4,
        GPUS = 8,
        PODS = 7
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        g_autoptr(GString) text =
            g_string_new("cluster: [{name: n, count: 4, gpu: T4, gpus: 8}]\nworkload: [{pods: [");
        int wanted[PODS];
        int held[NODES] = {0};
        int lost = 0;

        for (int pod = 0; pod < PODS; pod++)
            g_string_append_printf(text, "{name: p%d, requests: {gpu: %d}}, ", pod,
                                   wanted[pod] = g_rand_int_range(random, 1, GPUS + 1));

        g_autoptr(Played) played = play_seed(g_string_append(text, "]}]")->str, "random", seed);

        for (int pod = 0; pod < PODS; pod++) {
            const char *place = logged(played, FORMATTED("p%d", pod), "node distinct_devices");

            if (*place == 'n') {
                assert_int_equal(place[4] - '0', wanted[pod]);
                held[place[2] - '0'] += wanted[pod];
            }
        }
        for (int node = 0; node < NODES; node++)
            for (int pod = 0; pod < PODS; pod++)
                lost += wanted[pod] > GPUS - held[node] ? GPUS - held[node] : 0;
        assert_near(played->run->gpu.fragmentation, (double)lost / (NODES * GPUS * PODS), EXACT);
    }
}

static void percentiles_are_nearest_rank(void **state)
{
    g_autoptr(Played) played = play("cluster: [{gpu: T4}]\nworkload: [{pods: [{replicas: 30, "
                                    "duration: 1, requests: {gpu: 1}}, {replicas: 30}]}]",
                                    "first-fit");
    const struct pod_figures *gpu = figures_for(played, "nvidia.com/gpu");

    (void)state;
    /* The waits are 0 to 29: ranks 15, 29 and 30 of 30; with 30 more zeros, 30, 57 and 60 of 60. */
    assert_true(gpu->p50_s == 14 && gpu->p95_s == 28 && gpu->p99_s == 29 && gpu->mean_s == 14.5);
    assert_true(played->run->pods.p50_s == 0 && played->run->pods.p95_s == 26 &&
                played->run->pods.max_s == 29);
}

static struct played *play_steady_load(double load, uint64_t seed)
{
    g_autofree char *scenario = g_strdup_printf(
        "cluster: [{name: t4, gpu: T4, gpus: 8}, {name: l4, gpu: L4, gpus: 80}]\nspeed: "
        "false\nworkload:\n"
        "- generate: {count: 30000, arrivals: {poisson: %g}, duration: {exponential: 80}, mix: "
        "[{gpu_spec: T4, requests: {gpu: 1}}]}\n"
        "- generate: {count: 2000, arrivals: {poisson: 0.01}, duration: 80, mix: [{gpu_spec: L4, "
        "requests: {gpu: 1}}]}\n",
        load / 10);

    return play_seed(scenario, "best-fit", seed);
}

#define LATE "  - {name: %s, at: %d, replicas: %d, duration: 9, gpu_spec: %s, requests: {gpu: 1}}\n"

/* Three or five pods wait for the overloaded L4. Two more, at the very end, wait their turn on the
 * H100. Among so many pods, a rise of five in all may be chance. */
static void pods_that_wait_for_other_nodes_make_no_queue_a_growing_one(void **state)
{
    const char *cluster = "cluster: [{name: l, gpu: L4}, {name: h, " H100 "}]\nworkload:\n- pods:\n"
                          "  - {name: y, at: 0, replicas: 50, duration: 0, requests: {cpu: 0}}\n"
                          "  - {name: z, at: 100, duration: 0, requests: {cpu: 0}}\n"
                          "  - {name: a, at: 0, duration: 200, gpu_spec: L4, requests: {gpu: 1}}\n";

    (void)state;
    for (int on_l4 = 3; on_l4 <= 5; on_l4 += 2) {
        g_autofree char *scenario =
            g_strconcat(cluster, FORMATTED(LATE, "b", 60, on_l4, "L4"),
                        FORMATTED(LATE, "c", 99, 3, "H100-SXM5-80GB"), NULL);
        g_autoptr(Played) played = play(scenario, "best-fit");

        assert_int_equal(played->run->queue.waiting, on_l4 + 2);
        assert_int_equal(played->run->queue.growing, on_l4 == 5);
    }
}

static void overload_of_one_model_is_named_with_its_load(void **state)
{
    g_autoptr(Played) played = play_steady_load(1.33, 1);

    (void)state;
    assert_true(played->run->queue.growing);
    assert_near(played->run->queue.load, 1.33, 0.03);
    assert_contains(played->warnings, "still growing");
    assert_contains(played->warnings, "GPU capacity of the 1 node");
}

static void check_load(const char *cluster, const char *duration, const char *pod, double load,
                       const char *scarcest)
{
    g_autofree char *scenario =
        g_strdup_printf("cluster: %s\nworkload: [{generate: {count: 9000, arrivals: {poisson: 1}, "
                        "duration: %s, mix: [%s]}}]",
                        cluster, duration, pod);
    g_autoptr(Played) played = play(scenario, "first-fit");

    assert_near(played->run->queue.load, load, 0.03 * load);
    assert_contains(played->warnings, scarcest);
}

static void the_load_is_that_of_the_scarcest_thing(void **state)
{
    (void)state;
    check_load("[{" H100 ", mig: {3g.40gb: 1, 1g.10gb: 3}}]", "4", "{requests: {1g.10gb: 1}}",
               4.0 / 3, "the nvidia.com/mig-1g.10gb of");
    check_load("[{" H100 ", mig: dynamic}]", "7.7", "{requests: {1g.10gb: 1}}", 1.1,
               "the nvidia.com/mig-1g.10gb of");
    check_load("[{gpu: T4, count: 10}]", "2", "{requests: {gpu: 1}, node: node-0}", 2,
               "GPU capacity of the 1 node");
    check_load("[{gpu: T4, gpus: 8, cpu: 8}]", "2", "{requests: {gpu: 1, cpu: 8}}", 2,
               "the CPU of");
}

static void a_busy_but_stable_queue_gets_no_warning(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        g_autoptr(Played) played = play_steady_load(0.9, seed);

        assert_string_equal(played->warnings, "");
    }
}

static void the_alibaba_trace_replays_whole(void **state)
{
    (void)state;
    require_shared_file(ALIBABA "openb_pod_list_default.csv");
    for (const char *const *policy = KEYS("random", "first-fit", "best-fit", "replica-aware");
         *policy; policy++) {
        g_autoptr(Played) own =
            play("cluster: [{file: '" ALIBABA "openb_node_list_all_node.csv'}]\n"
                 "workload: [{file: '" ALIBABA "openb_pod_list_default.csv'}]",
                 *policy);
        g_autoptr(Played) five =
            play("cluster: [{count: 5, " H100 ", gpus: 8, cpu: 128, memory: 1Ti, mig: dynamic}]\n"
                 "workload: [{file: '" ALIBABA "openb_pod_list_default.csv', as_mig: true}]",
                 *policy);

        assert_int_equal(own->scenario->loader->gpu_count, 6212);
        assert_int_equal(own->run->pods.started, 8152);
        assert_int_equal(own->run->pods.waited, 0);
        assert_contains(own->warnings, "low load");
        assert_int_equal(five->run->pods.started, 8152);
        assert_int_equal(figures_for(five, "nvidia.com/gpu")->submitted, 8152 - 1088 - 3078);
        assert_true(five->run->pods.waited > 100);
        assert_lacks(five->warnings, "low load");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_window_runs_from_the_first_arrival_to_the_last),
        cmocka_unit_test(an_empty_window_gives_the_final_state),
        cmocka_unit_test(free_gpus_spread_over_nodes_are_fragmented_for_a_large_pod),
        cmocka_unit_test(whole_gpus_are_fragmented_as_a_count_by_hand_says),
        cmocka_unit_test(percentiles_are_nearest_rank),
        cmocka_unit_test(overload_of_one_model_is_named_with_its_load),
        cmocka_unit_test(pods_that_wait_for_other_nodes_make_no_queue_a_growing_one),
        cmocka_unit_test(the_load_is_that_of_the_scarcest_thing),
        cmocka_unit_test(a_busy_but_stable_queue_gets_no_warning),
        cmocka_unit_test(the_alibaba_trace_replays_whole),
    };

    return RUN_WITH_FILES(tests);
}
