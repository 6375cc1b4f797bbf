/* An autoscaled group gives back the nodes that have been unneeded for ten minutes. */
#include "sim/tests/playing.h"

#define NODES(count, keys, autoscale)                                                              \
    "cluster:\n- {name: b, count: " #count ", gpu: T4, gpus: 8, " keys                             \
    "autoscale: {max: 40, " autoscale "}}\n"
#define PODS "workload:\n- pods:\n"
#define POD(name, keys) "  - {name: " name ", " keys "}\n"
#define JOB(name, gpus, keys) POD(name, "recreated_by: job, requests: {gpu: " #gpus "}, " keys)
/* From the first minute on, "x" is alone on b-0, and b-1 has five of its GPUs taken. */
#define FILLER(gpus) POD("filler", "duration: 1m, requests: {gpu: " #gpus "}")
#define ANCHOR POD("anchor", "requests: {gpu: 5}")

/* The whole GPUs that are free at this time. */
static uint64_t free_at(const char *scenario, unsigned seconds)
{
    g_autofree char *text = g_strdup_printf("%s\nuntil: %u", scenario, seconds);
    g_autoptr(Played) played = play(text, "first-fit");

    return played->run->gpu.free_whole_at_end;
}

/* At that very time, the free GPUs fall from `before` to `after`. */
#define assert_falls(scenario, seconds, before, after)                                             \
    (assert_int_equal(free_at(scenario, (seconds)-1), before),                                     \
     assert_int_equal(free_at(scenario, seconds), after))

static void an_empty_node_goes_after_its_unneeded_time(void **state)
{
    (void)state;
    assert_falls(NODES(1, "", "") PODS JOB("a", 8, "duration: 995"), 1600, 8, 0);
    assert_falls(NODES(1, "", "unneeded_time: 1m") PODS JOB("a", 8, "duration: 1000"), 1060, 8, 0);
}

static void a_break_starts_the_time_again(void **state)
{
    (void)state;
    assert_falls(NODES(1, "", "") PODS JOB("a", 8, "at: 500, duration: 10"), 1110, 8, 0);
    /* No loop sees this one. */
    assert_falls(NODES(1, "", "") PODS JOB("a", 8, "at: 501, duration: 8"), 600, 8, 0);
}

static void a_group_keeps_its_minimum(void **state)
{
    (void)state;
    assert_int_equal(free_at(NODES(5, "", "min: 2") PODS JOB("a", 1, "duration: 1"), 9000), 16);
}

static void ten_empty_nodes_go_in_a_loop(void **state)
{
    (void)state;
    assert_falls(NODES(25, "", "") PODS JOB("a", 1, "duration: 0"), 600, 200, 120);
    assert_falls(NODES(25, "", "") PODS JOB("a", 1, "duration: 0"), 610, 120, 40);
}

static void no_node_goes_soon_after_a_scale_up_or_while_pods_are_new(void **state)
{
#define OTHER_GROUP "- {name: c, labels: {a: b}, gpu: T4, autoscale: {max: 1}}\n"
#define ELSEWHERE(at) PODS JOB("a", 1, "node_selector: {a: b}, at: " at)
    (void)state;
    assert_falls(NODES(1, "", "") OTHER_GROUP ELSEWHERE("170"), 800, 8, 0);
    assert_falls(NODES(1, "", "delay_after_add: 0") OTHER_GROUP ELSEWHERE("170"), 600, 8, 0);
    assert_falls(NODES(1, "", "delay_after_add: 0") OTHER_GROUP ELSEWHERE("595"), 630, 8, 0);
}

static void a_drained_pod_follows_its_controller(void **state)
{
#define DRAINED(controller)                                                                        \
    NODES(2, "", "")                                                                               \
    PODS POD("x", "duration: 1h, requests: {gpu: 3}, recreated_by: " controller) FILLER(5) ANCHOR
    g_autoptr(Played) job = play(DRAINED("job"), "first-fit");
    g_autoptr(Played) service = play(DRAINED("deployment"), "first-fit");

    (void)state;
    assert_logged(job, "x", "start end node", "0 4260 b-1");
    assert_int_equal(job->run->disruption.evicted, 1);
    assert_near(job->run->figures.gpu_seconds_lost, 3 * 660, 0);
    assert_logged(service, "x", "end node", "3600 b-1");
}

static void half_of_the_gpus_is_still_underused(void **state)
{
#define BESIDE_ROOM(autoscale, gpus)                                                               \
    NODES(1, "cpu: 8, ", autoscale)                                                                \
    "- {gpu: T4, gpus: 8}\n" PODS POD("x", "recreated_by: job, requests: {cpu: 8, gpu: " #gpus "}")
    (void)state;
    assert_falls(BESIDE_ROOM("", 4), 600, 12, 4);
    assert_int_equal(free_at(BESIDE_ROOM("", 5), 9000), 11);
    assert_falls(BESIDE_ROOM("utilization_threshold: 0.625", 5), 600, 11, 3);
}

static void a_node_without_whole_gpus_is_judged_by_its_cpu_and_memory(void **state)
{
#define SLICED(requests)                                                                           \
    "cluster:\n- {name: b, count: 1, " H100                                                        \
    ", mig: {3g.40gb: 2}, cpu: 8, memory: 8Gi, autoscale: {max: 1}}\n- {name: r, " H100            \
    ", mig: {3g.40gb: 2}}\n" PODS POD("x",                                                         \
                                      "recreated_by: job, requests: {" requests "}") "until: 1h"
    g_autoptr(Played) light = play(SLICED("3g.40gb: 2, cpu: 4"), "first-fit");
    g_autoptr(Played) heavy = play(SLICED("3g.40gb: 1, memory: 5Gi"), "first-fit");

    (void)state;
    assert_logged(light, "x", "node", "r-0");
    assert_logged(heavy, "x", "node", "b-0");
}

static void nodes_do_not_count_on_each_others_room(void **state)
{
    /* Three nodes have two GPUs taken each. One is drained in a loop, and the last stays. */
#define SPARSE                                                                                     \
    NODES(3, "", "")                                                                               \
    PODS JOB("x", 2, "") FILLER(6) JOB("y", 2, "") POD("f2", "duration: 1m, requests: {gpu: 6}")   \
        JOB("z", 2, "") POD("f3", "duration: 1m, requests: {gpu: 6}")
    (void)state;
    assert_falls(SPARSE, 660, 18, 10);
    assert_falls(SPARSE, 670, 10, 2);
    assert_int_equal(free_at(SPARSE, 9000), 2);
}

static void a_node_that_could_not_go_is_looked_at_every_five_minutes(void **state)
{
    (void)state;
    assert_falls(NODES(1, "", "") PODS POD("bare", "duration: 1000, requests: {gpu: 1}"), 1800, 8,
                 0);
}

static void a_pod_that_cannot_move_keeps_its_node(void **state)
{
#define WITH(keys) NODES(2, "", "") PODS POD("x", keys) FILLER(5) ANCHOR
    const char *const *scenarios =
        KEYS(WITH("requests: {gpu: 3}"), WITH("requests: {gpu: 3}, recreated_by: job, node: b-0"),
             WITH("requests: {gpu: 3}, recreated_by: job, gang: g"));

    (void)state;
    for (const char *const *scenario = scenarios; *scenario; scenario++)
        assert_int_equal(free_at(*scenario, 9000), 8);
    assert_int_equal(free_at(NODES(2, "", "") PODS JOB("x", 4, "") FILLER(4) ANCHOR, 9000), 7);
}

static void daemons_and_expendable_pods_keep_no_node(void **state)
{
    g_autoptr(Played) played =
        play(NODES(1, "", "") PODS POD("cheap", "priority: -11, requests: {gpu: 8}")
                 POD("daemon", "recreated_by: daemonset, node: b-0"),
             "first-fit");

    (void)state;
    assert_logged(played, "cheap", "end state", "600 evicted");
    assert_logged(played, "daemon", "end state", "600 evicted");
}

/* When a pod with this metadata and spec, alone on its node, loses it; 0 if it does not in a day.
 */
static int64_t evicted_at_s(const char *metadata, const char *spec, const char *more)
{
    g_autofree char *manifest = g_strdup_printf(
        "{apiVersion: v1, kind: Pod, metadata: {name: x, labels: {app: x}, %s}, spec: {containers: "
        "[{name: c, resources: {limits: {nvidia.com/gpu: 1}}}], %s}}\n%s",
        metadata, spec, more);

    write_file("x.yaml", manifest);

    g_autoptr(Played) played =
        play(NODES(1, "", "") "- {gpu: T4}\nworkload: [{file: x.yaml}]\nuntil: 1d", "first-fit");

    return (int64_t)(played->run->figures.gpu_seconds_lost + 0.5);
}

#define OWNER(kind)                                                                                \
    "ownerReferences: [{apiVersion: v1, kind: " kind ", name: o, controller: true}], "
#define SAFE(rest) "annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict" rest "}"
#define SCRATCH "volumes: [{name: tmp, emptyDir: {}}]"

static void annotations_volumes_and_owners_block_as_in_kubernetes(void **state)
{
    (void)state;
    assert_int_equal(evicted_at_s(OWNER("Job"), "", ""), 600);
    assert_int_equal(evicted_at_s(OWNER("Job") SAFE(": 'false'"), "", ""), 0);
    assert_int_equal(evicted_at_s(OWNER("Job") SAFE(": on-completion"), "", ""), 0);
    assert_int_equal(evicted_at_s("", "", ""), 0);
    assert_int_equal(evicted_at_s(SAFE(": 'true'"), "", ""), 600);
    assert_int_equal(evicted_at_s(OWNER("PyTorchJob"), "", ""), 0);
    assert_int_equal(evicted_at_s(OWNER("PyTorchJob") SAFE(": 'true'"), "", ""), 600);
    assert_int_equal(evicted_at_s(OWNER("Job"), SCRATCH, ""), 0);
    assert_int_equal(evicted_at_s(OWNER("Job") SAFE(": 'true'"), SCRATCH, ""), 600);
    assert_int_equal(evicted_at_s(OWNER("Job") SAFE("-local-volumes: 'a,tmp'"), SCRATCH, ""), 600);
    assert_int_equal(
        evicted_at_s(OWNER("Job"), "volumes: [{name: t, emptyDir: {medium: Memory}}]", ""), 600);
    assert_int_equal(evicted_at_s(OWNER("Job") "namespace: kube-system", "", ""), 4200);
}

static void a_budget_with_no_disruption_left_blocks(void **state)
{
#define BUDGET(least)                                                                              \
    "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: "          \
    "{minAvailable: " least ", selector: {matchLabels: {app: x}}}}"
    (void)state;
    assert_int_equal(evicted_at_s(OWNER("Job"), "", BUDGET("1")), 0);
    assert_int_equal(evicted_at_s(OWNER("Job"), "", BUDGET("0")), 600);
}

static void a_failed_node_is_replaced_and_given_back(void **state)
{
#define FAILING(autoscale)                                                                         \
    "cluster: [{name: b, count: 1, gpu: T4, gpus: 8, autoscale: {" autoscale                       \
    "}}]\n" PODS JOB("a", 8, "duration: 1h") "events: [{at: 100, do: fail-node, nodes: b}]"
    g_autoptr(Played) beside = play(FAILING("max: 2"), "first-fit");
    g_autoptr(Played) in_place = play(FAILING("max: 1"), "first-fit");
    g_autoptr(Played) spot = play(FAILING("min: 1, max: 1, unready_time: 0"), "first-fit");

    g_autoptr(Played) taken_back = play(
        "cluster: [{name: b, count: 1, gpu: T4, gpus: 8, spot: true, autoscale: {max: 1}}]\n" PODS
            JOB("a", 8, "duration: 1h") "events: [{at: 100, do: fail-node, nodes: b}]",
        "first-fit");

    (void)state;
    assert_logged(taken_back, "a", "end node", "4030 b-0");
    assert_logged(beside, "a", "end node", "4030 b-1");
    assert_logged(in_place, "a", "end node", "5200 b-0");
    assert_logged(spot, "a", "end node", "4000 b-0");
}

static void a_new_node_is_at_risk_from_its_first_moment(void **state)
{
    /* A node lives for 1,000 s on average and is replaced at once, however long its fault lasts. */
    g_autoptr(Played) played = play(
        "cluster: [{name: b, gpu: T4, autoscale: {min: 1, max: 1, unready_time: 0, startup: "
        "0}}]\n" PODS JOB(
            "a", 1, "") "events: [{do: fail-node, nodes: b, mtbf: 1000, for: 1d}]\nuntil: 1000000",
        "first-fit");

    (void)state;
    assert_in_range(played->run->disruption.lost, 900, 1100);
}

static void least_loss_fills_the_nodes_that_stay_first(void **state)
{
#define RENTED_FIRST                                                                               \
    NODES(1, "", "") "- {name: r, gpu: T4, gpus: 8}\n" PODS JOB("a", 1, "duration: 1")
    g_autoptr(Played) told = play(RENTED_FIRST, "least-loss");
    g_autoptr(Played) plain = play(RENTED_FIRST, "first-fit");

    (void)state;
    assert_logged(told, "a", "node", "r-0");
    assert_logged(plain, "a", "node", "b-0");
}

static void absent_nodes_are_no_part_of_the_gpu_figures(void **state)
{
    /* Eight GPUs are held for 1,000 s, and are there for 600 s more. */
    g_autoptr(Played) played =
        play(NODES(1, "", "") PODS JOB("a", 8, "duration: 1000") "until: 1d", "first-fit");

    (void)state;
    assert_near(played->run->gpu.allocation, 0.625, 0);
    assert_near(played->run->gpu.out_of_service, 0, 0);
    assert_near(played->run->gpu.fragmentation, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_node_goes_after_its_unneeded_time),
        cmocka_unit_test(a_break_starts_the_time_again),
        cmocka_unit_test(a_group_keeps_its_minimum),
        cmocka_unit_test(ten_empty_nodes_go_in_a_loop),
        cmocka_unit_test(no_node_goes_soon_after_a_scale_up_or_while_pods_are_new),
        cmocka_unit_test(a_drained_pod_follows_its_controller),
        cmocka_unit_test(half_of_the_gpus_is_still_underused),
        cmocka_unit_test(a_node_without_whole_gpus_is_judged_by_its_cpu_and_memory),
        cmocka_unit_test(nodes_do_not_count_on_each_others_room),
        cmocka_unit_test(a_node_that_could_not_go_is_looked_at_every_five_minutes),
        cmocka_unit_test(a_pod_that_cannot_move_keeps_its_node),
        cmocka_unit_test(daemons_and_expendable_pods_keep_no_node),
        cmocka_unit_test(annotations_volumes_and_owners_block_as_in_kubernetes),
        cmocka_unit_test(a_budget_with_no_disruption_left_blocks),
        cmocka_unit_test(a_failed_node_is_replaced_and_given_back),
        cmocka_unit_test(a_new_node_is_at_risk_from_its_first_moment),
        cmocka_unit_test(least_loss_fills_the_nodes_that_stay_first),
        cmocka_unit_test(absent_nodes_are_no_part_of_the_gpu_figures),
    };

    return RUN_WITH_FILES(tests);
}
