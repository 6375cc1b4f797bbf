/* Where pods land, and what they see there. */
#include "sim/tests/playing.h"

#define SLICED(resource, replicas, more)                                                           \
    "plugin_config: {sharing: {timeSlicing: {" more "resources: [{name: " resource                 \
    ", replicas: " #replicas "}]}}}"

static void best_fit_looks_at_the_whole_cluster_before_it_cuts_a_gpu(void **state)
{
    static const char scenario[] =
        "cluster: [{name: n, count: 3, " H100 ", gpus: 2, mig: dynamic}]\n"
        "workload: [{pods: [{name: a, node: n-1, requests: {2g.20gb: 1}}, {name: b, node: n-2, "
        "requests: {3g.40gb: 1}},"
        " {name: small, requests: {1g.10gb: 1}}, {name: half, requests: {4g.40gb: 1}}, {name: "
        "whole, requests: {gpu: 1}}]}]";
    g_autoptr(Played) best = play(scenario, "best-fit");
    g_autoptr(Played) first = play(scenario, "first-fit");
    g_autoptr(Played) paired = play(scenario, "first-fit+best-fit");

    (void)state;
    assert_logged(best, "b", "devices", "0/3g.40gb@4");
    assert_logged(best, "small", "node devices", "n-2 0/1g.10gb@0");
    assert_logged(best, "half", "node devices", "n-1 0/4g.40gb@0");
    assert_logged(best, "whole", "node devices", "n-1 1");
    assert_logged(first, "small", "node devices", "n-0 0/1g.10gb@0");
    assert_logged(first, "half", "node devices", "n-0 1/4g.40gb@0");
    assert_logged(paired, "small", "node devices", "n-0 0/1g.10gb@6");
}

static void best_fit_keeps_a_pod_of_several_devices_off_untouched_gpus(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: n, count: 2, " H100 ", gpus: 2, mig: dynamic}]\nworkload: [{pods: "
             "[{node: n-0, requests: {4g.40gb: 1, 2g.20gb: 1}},"
             " {node: n-1, requests: {1g.10gb: 1}}, {name: two, requests: {1g.10gb: 2}}]}]",
             "best-fit");

    (void)state;
    assert_logged(played, "two", "node devices", "n-1 0/1g.10gb@4 0/1g.10gb@5");
}

/* The 3g must take start 4, or the two 2g and it cannot share the GPU. */
static void several_kinds_are_fitted_together(void **state)
{
    (void)state;
    for (size_t i = 0; i < mig_builtin_count(); i++) {
        g_autoptr(Played) played =
            play("cluster: [{" H100 ", gpus: 1, mig: dynamic}]\nworkload: [{pods: [{name: p, "
                 "duration: 1, requests: {2g.20gb: 2, 3g.40gb: 1}},"
                 " {name: two, at: 1, requests: {1g.10gb: 2}}, {name: media, requests: "
                 "{1g.10gb+me: 2}}]}]",
                 mig_builtin_policy(i)->name);

        assert_logged(played, "p", "devices", "0/2g.20gb@0 0/2g.20gb@2 0/3g.40gb@4");
        assert_logged(played, "two", "start distinct_devices", "1 2");
        assert_logged(played, "media", "state", "never-fit");
        assert_int_equal(figures_for(played, "nvidia.com/mig-2g.20gb")->started, 1);
        assert_int_equal(figures_for(played, "nvidia.com/mig-3g.40gb")->started, 1);
    }
}

/* 447 and 470 compute slices of 448. Without its bounds the search for either would not end. */
static void a_pod_that_nearly_fills_a_huge_node_is_decided(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{" H100 ", gpus: 64, mig: dynamic}]\nworkload: [{pods: [{name: fits, "
             "requests: {1g.10gb: 200, 2g.20gb: 70, 4g.40gb: 20, 3g.40gb: 9}},"
             " {name: over, requests: {1g.10gb: 250, 2g.20gb: 70, 4g.40gb: 20}}]}]",
             "best-fit");

    (void)state;
    assert_logged(played, "fits", "distinct_devices", "299");
    assert_logged(played, "over", "state", "never-fit");
}

static void shares_fill_one_gpu_and_keep_whole_requests_off_it(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{gpu: T4, gpus: 2}]\nworkload: [{pods: [{name: a, duration: 9, requests: "
             "{gpu: 0.5}}, {name: b, duration: 5, requests: {gpu: 0.7}},"
             " {name: c, duration: 7, requests: {gpu: 0.3}}, {name: whole, requests: {gpu: 1}}]}]",
             "best-fit");

    (void)state;
    assert_logged(played, "c", "start devices", "0 1");
    assert_logged(played, "whole", "start devices", "7 1");
}

static void replica_aware_waits_where_the_others_give_one_gpu_twice(void **state)
{
    static const char scenario[] = "speed: false\ncluster: [{gpu: T4, gpus: 2, " SLICED(
        "nvidia.com/gpu", 2,
        "") "}]\n"
            "workload: [{pods: [{name: a, duration: 9, requests: {gpu: 1}}, {name: b, duration: 1, "
            "requests: {gpu: 1}}, {name: c, duration: 9, requests: {gpu: 1}},"
            " {name: pair, at: 2, duration: 1, requests: {gpu: 2}}, {name: three, at: 20, "
            "requests: {gpu: 3}}]}]";
    g_autoptr(Played) aware = play(scenario, "replica-aware");
    g_autoptr(Played) first = play(scenario, "first-fit");

    (void)state;
    assert_logged(aware, "b", "devices", "1#0");
    assert_logged(aware, "c", "devices", "0#1");
    assert_logged(aware, "pair", "start distinct_devices", "9 2");
    assert_logged(aware, "three", "state", "pending");
    assert_contains(logged(aware, "three", "reason"), "distinct");
    assert_int_equal(aware->run->pods.short_of_devices, 0);
    assert_logged(first, "three", "devices distinct_devices", "0#0 0#1 1#0 2");
    assert_int_equal(first->run->pods.short_of_devices, 1);
}

static void a_time_sliced_dynamic_instance_lasts_until_its_last_pod_leaves(void **state)
{
    g_autoptr(Played) played =
        play("speed: false\ncluster: [{" H100 ", gpus: 1, mig: dynamic, " SLICED(
                 "mig-4g.40gb", 2,
                 "") "}]\n"
                     "workload: [{pods: [{name: a, duration: 3, requests: {4g.40gb: 1}}, {name: b, "
                     "duration: 8, requests: {4g.40gb: 1}}, {name: whole, requests: {gpu: 1}}]}]",
             "best-fit");

    (void)state;
    assert_logged(played, "b", "start devices", "0 0/4g.40gb@0#1");
    assert_logged(played, "whole", "start devices", "8 0");
}

static void the_plugin_renames_and_refuses_as_configured(void **state)
{
    g_autoptr(Played) played = play(
        "cluster: [{name: n, gpu: T4, gpus: 1, " SLICED(
            "gpu", 4,
            "renameByDefault: true, failRequestsGreaterThanOne: true, ") "}]\n"
                                                                         "workload: [{pods: "
                                                                         "[{name: plain, requests: "
                                                                         "{gpu: 1}}, {name: two, "
                                                                         "requests: {gpu.shared: "
                                                                         "2}}, {name: one, "
                                                                         "requests: "
                                                                         "{nvidia.com/gpu.shared: "
                                                                         "1}}]}]",
        "first-fit");

    (void)state;
    assert_logged(played, "plain", "state", "never-fit");
    assert_logged(played, "two", "state node start", "rejected n-0 -");
    assert_contains(logged(played, "two", "reason"), "UnexpectedAdmissionError");
    assert_logged(played, "one", "devices", "0#0");
}

static void strategies_decide_what_an_instance_is_called(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: single, " H100
             ", gpus: 1, mig: {3g.40gb: 2}, plugin_config: {flags: {migStrategy: single}}},"
             " {name: none, " H100
             ", gpus: 1, mig: {3g.40gb: 2}, plugin_config: {flags: {migStrategy: none}}}]\n"
             "workload: [{pods: [{name: two, requests: {gpu: 2}}, {name: one, requests: {gpu: 1}}, "
             "{name: mig, requests: {3g.40gb: 1}}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "two", "node devices", "single-0 0/3g.40gb@0 0/3g.40gb@4");
    assert_logged(played, "one", "node devices", "none-0 0");
    assert_logged(played, "mig", "state", "never-fit");
}

static void dynamic_ampere_serves_a_whole_gpu_with_its_largest_instance(void **state)
{
    g_autoptr(Played) played = play("cluster: [{gpu: A100-SXM4-80GB, mig: [dynamic, "
                                    "off]}]\nworkload: [{pods: [{name: p, requests: {gpu: 2}}]}]",
                                    "first-fit");

    (void)state;
    assert_logged(played, "p", "devices", "0/7g.80gb@0 1");
    assert_contains(played->warnings, "Ampere");
}

static void labels_taints_limits_and_models_narrow_the_nodes(void **state)
{
    g_autoptr(Played) played = play(
        "cluster:\n- {name: tainted, gpu: T4, gpus: 8, taints: [{key: gpu, effect: NoSchedule}]}\n"
        "- {name: small, gpu: L4, gpus: 8, cpu: 4, memory: 8Gi, pods: 2}\n"
        "- {name: big, gpu: V100, gpus: 8, labels: {type: render}, resources: {rdma/hca: 1}}\n"
        "workload:\n- pods:\n  - {name: tolerant, tolerations: [{key: gpu, operator: Exists}]}\n  "
        "- {name: bound, node: tainted-0}\n"
        "  - {name: cpu, requests: {cpu: 5}}\n  - {name: memory, requests: {memory: 9Gi}}\n  - "
        "{name: selects, node_selector: {type: render}}\n"
        "  - {name: model, gpu_spec: V100, requests: {gpu: 1}}\n  - {name: rdma, replicas: 2, "
        "requests: {rdma/hca: 1}}\n  - {name: any, replicas: 3}\n",
        "first-fit");

    (void)state;
    for (const char *const *pod = KEYS("cpu", "memory", "selects", "model", "rdma-0", "any-2");
         *pod; pod++)
        assert_logged(played, *pod, "node", "big-0");
    assert_logged(played, "tolerant", "node", "tainted-0");
    assert_logged(played, "bound", "state node", "running tainted-0");
    assert_logged(played, "rdma-1", "state", "pending");
    assert_logged(played, "any-1", "node", "small-0");
}

static void a_scenario_can_define_a_model(void **state)
{
    g_autoptr(Played) played =
        play("gpu_models: [{name: X1, compute_slices: 3, memory_slices: 3, profiles: [{name: "
             "2g.9gb, compute_slices: 2, memory_slices: 2, starts: [1]}]}]\n"
             "cluster: [{gpu: X1, mig: dynamic}]\nworkload: [{pods: [{name: p, requests: {2g.9gb: "
             "1}}]}]",
             "random");

    (void)state;
    assert_logged(played, "p", "devices", "0/2g.9gb@1");
    assert_near(played->run->gpu.allocation, 2.0 / 3, 0);
    assert_near(played->run->gpu.stranded, 1.0 / 3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(best_fit_looks_at_the_whole_cluster_before_it_cuts_a_gpu),
        cmocka_unit_test(best_fit_keeps_a_pod_of_several_devices_off_untouched_gpus),
        cmocka_unit_test(several_kinds_are_fitted_together),
        cmocka_unit_test(a_pod_that_nearly_fills_a_huge_node_is_decided),
        cmocka_unit_test(shares_fill_one_gpu_and_keep_whole_requests_off_it),
        cmocka_unit_test(replica_aware_waits_where_the_others_give_one_gpu_twice),
        cmocka_unit_test(a_time_sliced_dynamic_instance_lasts_until_its_last_pod_leaves),
        cmocka_unit_test(the_plugin_renames_and_refuses_as_configured),
        cmocka_unit_test(strategies_decide_what_an_instance_is_called),
        cmocka_unit_test(dynamic_ampere_serves_a_whole_gpu_with_its_largest_instance),
        cmocka_unit_test(labels_taints_limits_and_models_narrow_the_nodes),
        cmocka_unit_test(a_scenario_can_define_a_model),
    };

    return RUN_WITH_FILES(tests);
}
