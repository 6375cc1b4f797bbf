/* Each cause on a case that can be worked out on paper. */
#include "sim/tests/playing.h"

static void check(const char *cluster, const char *pods, const char *policy, const char *expected)
{
    g_autofree char *scenario =
        g_strdup_printf("cluster: [%s]\nworkload: [{pods: [%s]}]", cluster, pods);
    g_autoptr(Played) played = play(scenario, policy);

    assert_causes(played, expected);
}

static void an_eighth_small_pod_waits_for_capacity_though_a_memory_slice_is_free(void **state)
{
    (void)state;
    check("{gpu: A100-SXM4-40GB, mig: dynamic}",
          "{name: p, replicas: 8, duration: 100, requests: {1g.5gb: 1}}", "best-fit",
          "capacity 100");
}

static void four_gpus_free_on_three_nodes_are_fragmentation(void **state)
{
    (void)state;
    check("{name: n, count: 3, gpu: T4, gpus: 8}",
          "{node: n-0, duration: 50, requests: {gpu: 7}}, {node: n-1, duration: 50, requests: "
          "{gpu: 6}},"
          "{node: n-2, duration: 50, requests: {gpu: 7}}, {at: 10, requests: {gpu: 4}}",
          "best-fit", "fragmentation 40");
}

static void the_cause_follows_the_cluster_through_one_wait(void **state)
{
    (void)state;
    /* The 4g needs slices 0 to 3. Until 10 s two slices are free, then six, but a 1g sits at 0. */
    check("{" H100 ", mig: dynamic}",
          "{duration: 30, requests: {1g.10gb: 1}}, {name: b, replicas: 5, duration: 10, requests: "
          "{1g.10gb: 1}}, {at: 2, requests: {4g.40gb: 1}}",
          "first-fit", "geometry 20, capacity 8");
}

static void scattered_slices_are_fragmentation_to_a_whole_gpu(void **state)
{
    (void)state;
    check("{name: n, count: 2, " H100 ", mig: dynamic}",
          "{node: n-0, duration: 9, requests: {1g.10gb: 1}}, {node: n-1, duration: 9, requests: "
          "{1g.10gb: 1}}, {requests: {gpu: 1}}",
          "best-fit", "fragmentation 9");
    check("{gpu: T4, gpus: 2}",
          "{name: s, replicas: 2, duration: 7, requests: {gpu: 0.6}}, {requests: {gpu: 0.8}}",
          "best-fit", "fragmentation 7");
}

static void free_instances_of_other_profiles_are_layout(void **state)
{
    (void)state;
    check("{" H100 ", mig: {3g.40gb: 1, 2g.20gb: 1, 1g.10gb: 2}}",
          "{name: p, replicas: 2, duration: 5, requests: {3g.40gb: 1}}", "best-fit", "layout 5");
    check("{" H100 ", mig: {3g.40gb: 1, 1g.10gb: 3}}",
          "{name: p, replicas: 2, duration: 5, requests: {3g.40gb: 1}}", "best-fit", "capacity 5");
}

static void cpu_memory_and_pod_slots_come_before_the_devices_causes(void **state)
{
    (void)state;
    for (const char *const *node =
             KEYS("{gpu: T4, gpus: 2, cpu: 3}", "{gpu: T4, gpus: 2, memory: 3}",
                  "{gpu: T4, gpus: 2, pods: 1}");
         *node; node++)
        check(*node, "{name: p, replicas: 2, duration: 6, requests: {gpu: 1, cpu: 2, memory: 2}}",
              "best-fit", "cpu_memory 6");
}

static void room_on_a_node_that_it_may_not_use_is_constraints(void **state)
{
    (void)state;
    for (const char *const *limit = KEYS("gpu_spec: T4", "node_selector: {a: b}", "node: t-0");
         *limit; limit++)
        check("{name: t, gpu: T4, labels: {a: b}}, {name: l, gpu: L4}",
              phrase_printf("{name: p, replicas: 2, duration: 4, %s, requests: {gpu: 1}}", *limit)
                  .text,
              "best-fit", "constraints 4");
    check("{name: t, gpu: T4}, {name: l, gpu: L4, taints: [{key: k, effect: NoSchedule}]}",
          "{name: p, replicas: 2, duration: 4, requests: {gpu: 1}}", "best-fit", "constraints 4");
}

static void waiting_for_distinct_devices_is_the_policy(void **state)
{
    (void)state;

    check("{gpu: T4, plugin_config: {sharing: {timeSlicing: {resources: [{name: gpu, replicas: "
          "2}]}}}}",
          "{requests: {gpu: 2}}, {duration: 8}", "replica-aware", "policy 8");
}

static void
a_pod_behind_the_head_of_a_fifo_queue_waits_for_the_queue_and_counts_by_resource(void **state)
{
    g_autoptr(Played) played = play(
        "queue: fifo\ncluster: [{" H100
        ", mig: dynamic}]\nworkload: [{pods: [{duration: 10, requests: {3g.40gb: 1}},"
        "{at: 1, duration: 5, requests: {gpu: 1}}, {at: 2, duration: 1, requests: {1g.10gb: 1}}]}]",
        "best-fit");

    (void)state;
    assert_causes(played, "queue 8, capacity 14");
    assert_near(figures_for(played, "nvidia.com/gpu")->by_cause_s[CAUSE_CAPACITY], 9, 0);
    assert_near(figures_for(played, "nvidia.com/mig-1g.10gb")->by_cause_s[CAUSE_CAPACITY], 5, 0);
}

static void the_wait_of_a_pod_that_its_node_then_refuses_has_no_cause(void **state)
{
    (void)state;
    check(
        "{gpu: T4, plugin_config: {sharing: {timeSlicing: {failRequestsGreaterThanOne: true, "
        "resources: [{name: gpu, replicas: 2}]}}}}",
        "{name: a, replicas: 3, duration: 8, busy: 0.5, requests: {gpu: 1}}, {requests: {gpu: 2}}",
        "first-fit", "capacity 8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_eighth_small_pod_waits_for_capacity_though_a_memory_slice_is_free),
        cmocka_unit_test(four_gpus_free_on_three_nodes_are_fragmentation),
        cmocka_unit_test(the_cause_follows_the_cluster_through_one_wait),
        cmocka_unit_test(scattered_slices_are_fragmentation_to_a_whole_gpu),
        cmocka_unit_test(free_instances_of_other_profiles_are_layout),
        cmocka_unit_test(cpu_memory_and_pod_slots_come_before_the_devices_causes),
        cmocka_unit_test(room_on_a_node_that_it_may_not_use_is_constraints),
        cmocka_unit_test(waiting_for_distinct_devices_is_the_policy),
        cmocka_unit_test(
            a_pod_behind_the_head_of_a_fifo_queue_waits_for_the_queue_and_counts_by_resource),
        cmocka_unit_test(the_wait_of_a_pod_that_its_node_then_refuses_has_no_cause),
    };

    return RUN_WITH_FILES(tests);
}
