/* An autoscaled group gets nodes for the pods that they would help. A pod that asks for a GPU at
 * time 0 is 30 s old at the fourth scan, and its node takes five minutes more. */
#include "sim/tests/playing.h"

#define GROUP(name, keys, autoscale)                                                               \
    "- {name: " name ", gpu: T4, " keys ", autoscale: {" autoscale "}}\n"
#define BURST(autoscale) "cluster:\n" GROUP("b", "gpus: 8", autoscale)
#define PODS "workload:\n- pods:\n"
#define POD(name, keys) "  - {name: " name ", duration: 1h, " keys "}\n"
#define WHOLE "requests: {gpu: 8}"

static void an_empty_group_grows_and_its_start_up_is_the_cause(void **state)
{
    g_autoptr(Played) played = play(BURST("max: 3") PODS POD("a", WHOLE), "kube-default");
    g_autoptr(Played) slow =
        play(BURST("max: 3, startup: 9m") PODS POD("a", "at: 1, " WHOLE), "kube-default");

    (void)state;
    assert_logged(played, "a", "start end node", "330 3930 b-0");
    assert_causes(played, "startup 300, capacity 30");
    assert_int_equal(played->run->cluster.nodes, 0);
    assert_int_equal(played->run->cluster.peak_nodes, 1);
    assert_logged(slow, "a", "start", "580");
}

static void a_pod_without_a_gpu_is_new_for_two_seconds(void **state)
{
#define MIG_GROUP "cluster: [{" H100 ", mig: {3g.40gb: 2}, autoscale: {max: 1}}]\n"
    g_autoptr(Played) young =
        play(MIG_GROUP PODS POD("a", "at: 9, requests: {3g.40gb: 1}"), "random");
    g_autoptr(Played) older = play(MIG_GROUP PODS POD("a", "at: 8, requests: {cpu: 1}"), "random");
    g_autoptr(Played) beside_gpu = play(
        BURST("max: 1") PODS POD("a", "requests: {cpu: 1}") POD("g", "at: 5, " WHOLE), "random");

    (void)state;
    assert_logged(young, "a", "start", "320");
    assert_logged(older, "a", "start", "310");
    assert_logged(beside_gpu, "a", "start", "340");
}

static void pods_are_packed_the_largest_first(void **state)
{
    /* In the order of arrival, 3 + 3, 5 and 5 would take three nodes. */
    g_autoptr(Played) played = play(BURST("max: 9") PODS POD("s", "replicas: 2, requests: {gpu: 3}")
                                        POD("l", "replicas: 2, requests: {gpu: 5}") "until: 329",
                                    "first-fit");

    (void)state;
    assert_int_equal(played->run->cluster.peak_nodes, 2);
}

static void a_node_on_its_way_counts_as_present(void **state)
{
    g_autoptr(Played) played =
        play(BURST("max: 9") PODS POD("a", "requests: {gpu: 4}")
                 POD("b", "at: 100, requests: {gpu: 4}") POD("c", "at: 200, requests: {gpu: 1}"),
             "first-fit");

    (void)state;
    assert_logged(played, "b", "start node", "330 b-0");
    assert_logged(played, "c", "start node", "530 b-1");
    assert_int_equal(played->run->cluster.peak_nodes, 2);
}

static void a_group_stops_at_its_maximum(void **state)
{
    g_autoptr(Played) played =
        play(BURST("max: 2") PODS POD("a", "replicas: 3, " WHOLE) POD("huge", "requests: {gpu: 9}"),
             "best-fit");

    (void)state;
    assert_logged(played, "a-2", "start", "3930");
    assert_logged(played, "huge", "state", "never-fit");
    assert_causes(played, "startup 900, capacity 3690");
    assert_int_equal(played->run->cluster.peak_nodes, 2);
}

static void no_node_comes_for_a_pod_that_it_would_not_help(void **state)
{
#define FULL                                                                                       \
    "cluster:\n- {name: r, gpu: T4, gpus: 8, labels: {pool: r}}\n" GROUP("b", "gpus: 8", "max: 2") \
        PODS POD("a", WHOLE)
    const char *const *scenarios = KEYS(
        FULL POD("b", "node_selector: {pool: r}, " WHOLE), FULL POD("b", "node: r-0, " WHOLE),
        FULL POD("b", "priority: -11, " WHOLE), FULL POD("b", WHOLE) "quotas: {default: {gpus: 8}}",
        FULL POD("h", "node_selector: {pool: r}, " WHOLE)
            POD("b", "requests: {cpu: 1, gpu: 8}") "queue: fifo\nuntil: 3599");

    (void)state;
    for (const char *const *scenario = scenarios; *scenario; scenario++) {
        g_autoptr(Played) played = play(*scenario, "best-fit");

        assert_int_equal(played->run->cluster.peak_nodes, 1);
        assert_int_equal(played->run->pods.never_fit, 0);
    }

    g_autoptr(Played) helped = play(FULL POD("b", "priority: -10, " WHOLE), "best-fit");

    assert_logged(helped, "b", "start node", "330 b-0");
}

static void a_gated_pod_gets_no_node(void **state)
{
    (void)state;
    write_file("p.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulingGates: "
                         "[{name: g}], containers: [{name: c}]}}");

    g_autoptr(Played) played =
        play(BURST("max: 2") "workload: [{file: p.yaml}]\nuntil: 1h", "random");

    assert_causes(played, "gated 3600");
    assert_int_equal(played->run->cluster.peak_nodes, 0);
}

static void the_group_that_wastes_least_grows(void **state)
{
#define SIZES(big, small)                                                                          \
    "cluster:\n" GROUP("big", "gpus: 8" big, "max: 4") GROUP("small", "gpus: 2" small, "max: 4")   \
        PODS
    g_autoptr(Played) by_cpu = play(SIZES(", cpu: 8, memory: 8Gi", ", cpu: 64, memory: 64Gi")
                                        POD("a", "requests: {gpu: 1, cpu: 8, memory: 1Gi}"),
                                    "random");
    g_autoptr(Played) by_gpus = play(SIZES("", "") POD("a", "requests: {gpu: 1}"), "random");

    (void)state;
    assert_logged(by_cpu, "a", "node", "big-0");
    assert_logged(by_gpus, "a", "node", "small-0");
    assert_int_equal(by_gpus->run->cluster.peak_nodes, 1);
}

static void a_tie_goes_by_lot_unless_a_group_has_priority(void **state)
{
#define TWINS(second)                                                                              \
    "cluster:\n" GROUP("x", "gpus: 8", "max: 1") GROUP("y", "gpus: 8", second) PODS
    unsigned to_first = 0;

    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        g_autoptr(Played) tied = play_seed(TWINS("max: 1") POD("a", WHOLE), "first-fit", seed);
        g_autoptr(Played) ranked = play_seed(
            TWINS("max: 1, priority: 1") POD("a", "replicas: 2, " WHOLE), "first-fit", seed);

        to_first += g_str_equal(logged(tied, "a", "node"), "x-0");
        assert_logged(ranked, "a-0", "start node", "330 y-0");
        assert_logged(ranked, "a-1", "start node", "340 x-0"); /* One group grows in a loop. */
    }
    assert_in_range(to_first, 4, 16);
}

static void a_group_can_wait_for_older_pods(void **state)
{
    g_autoptr(Played) played =
        play(BURST("max: 2, scale_up_delay: 20m") PODS POD("a", WHOLE) POD("b", "at: 10m, " WHOLE),
             "first-fit");

    (void)state;
    assert_logged(played, "a", "start", "1500");
    assert_logged(played, "b", "start", "2100");
}

static void a_gang_gets_all_the_nodes_that_it_lacks_or_none(void **state)
{
#define BESIDE "cluster:\n" GROUP("b", "gpus: 8", "max: 3") "- {name: r, gpu: T4, gpus: 8}\n" PODS
    g_autoptr(Played) fits = play(BESIDE POD("g", "gang: g, replicas: 3, " WHOLE), "first-fit");
    g_autoptr(Played) waits =
        play(BESIDE POD("a", WHOLE) POD("g", "gang: g, replicas: 4, " WHOLE), "first-fit");

    (void)state;
    assert_logged(fits, "g-2", "start", "330");
    assert_causes(fits, "startup 900, capacity 90");
    assert_int_equal(fits->run->cluster.peak_nodes, 3);
    assert_logged(waits, "g-0", "start", "3900");
}

static void a_gang_can_span_groups(void **state)
{
    g_autoptr(Played) played =
        play("cluster:\n" GROUP("b", "gpus: 8, cpu: 8",
                                "max: 5") "- {name: c, cpu: 64, autoscale: {max: 5}}\n" PODS
                 POD("launcher", "gang: g, requests: {cpu: 32}")
                     POD("w", "gang: g, replicas: 2, " WHOLE),
             "kube-default");

    (void)state;
    assert_logged(played, "launcher", "start node", "330 c-0");
    assert_int_equal(played->run->cluster.peak_nodes, 3);
}

static void pods_that_shun_each_other_get_a_node_each(void **state)
{
    (void)state;
    write_file("d.yaml",
               "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: 3, "
               "selector: {matchLabels: {app: d}}, template: {metadata: {labels: {app: d}}, spec: "
               "{affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
               "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: d}}}]}}, "
               "containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}");

    g_autoptr(Played) played =
        play(BURST("max: 9") "workload: [{file: d.yaml, duration: 2h}]", "kube-default");

    assert_logged(played, "d-2", "start end", "330 7530");
    assert_int_equal(played->run->cluster.peak_nodes, 3);
    assert_int_equal(played->run->disruption.evicted, 0);
}

static void a_daemon_set_takes_its_room_on_every_new_node(void **state)
{
    (void)state;
    write_file("d.yaml",
               "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d}, spec: "
               "{selector: {matchLabels: {app: d}}, template: {metadata: {labels: {app: "
               "d}}, spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}}");

    g_autoptr(Played) played =
        play("cluster:\n" GROUP("b", "cpu: 8", "max: 9")
                 PODS POD("a", "replicas: 2, requests: {cpu: 4}") "- {file: d.yaml}",
             "first-fit");

    assert_logged(played, "a-1", "start node", "310 b-1");
}

static void a_queue_grows_only_if_the_largest_size_is_too_small(void **state)
{
#define RUSH(most, count)                                                                          \
    BURST("max: " most)                                                                            \
    "workload: [{generate: {count: " count                                                         \
    ", arrivals: {poisson: 1}, duration: 1h, mix: [{requests: {gpu: 1}}]}}]"
    g_autoptr(Played) served = play(RUSH("30", "200"), "best-fit");
    g_autoptr(Played) swamped = play(RUSH("3", "2000"), "best-fit");

    (void)state;
    assert_false(served->run->queue.growing);
    assert_true(swamped->run->queue.growing);
}

static void senseless_settings_are_refused(void **state)
{
    (void)state;
    assert_refused(BURST("min: 1") PODS POD("a", WHOLE), "\"max\"");
    assert_refused(BURST("min: 3, max: 2") PODS POD("a", WHOLE), "min is 3 and max is 2");
    assert_refused("cluster:\n" GROUP("b", "count: 3", "max: 2") PODS POD("a", WHOLE),
                   "count, the size at the start, is 3");
    assert_refused(BURST("max: 2") PODS POD("a", WHOLE) "fill: {}", "\"autoscale\" has no meaning");
    assert_refused(BURST("max: 2")
                       PODS POD("a", WHOLE) "events: [{at: 1, do: add-nodes, nodes: b-1}]",
                   "comes and goes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_group_grows_and_its_start_up_is_the_cause),
        cmocka_unit_test(a_pod_without_a_gpu_is_new_for_two_seconds),
        cmocka_unit_test(pods_are_packed_the_largest_first),
        cmocka_unit_test(a_node_on_its_way_counts_as_present),
        cmocka_unit_test(a_group_stops_at_its_maximum),
        cmocka_unit_test(no_node_comes_for_a_pod_that_it_would_not_help),
        cmocka_unit_test(a_gated_pod_gets_no_node),
        cmocka_unit_test(the_group_that_wastes_least_grows),
        cmocka_unit_test(a_tie_goes_by_lot_unless_a_group_has_priority),
        cmocka_unit_test(a_group_can_wait_for_older_pods),
        cmocka_unit_test(a_gang_gets_all_the_nodes_that_it_lacks_or_none),
        cmocka_unit_test(a_gang_can_span_groups),
        cmocka_unit_test(pods_that_shun_each_other_get_a_node_each),
        cmocka_unit_test(a_daemon_set_takes_its_room_on_every_new_node),
        cmocka_unit_test(a_queue_grows_only_if_the_largest_size_is_too_small),
        cmocka_unit_test(senseless_settings_are_refused),
    };

    return RUN_WITH_FILES(tests);
}
