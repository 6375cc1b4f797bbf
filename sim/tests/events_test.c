/* Faults, changes of layout and delays, on cases that can be worked out on paper. */
#include <math.h>

#include "sim/tests/playing.h"

#define TWO_NODES "cluster: [{name: n, count: 2, gpu: T4, gpus: 2}]\n"
#define GPU "requests: {gpu: 1}"

static void the_first_gpu_pod_on_a_hung_node_blocks_all_behind_it(void **state)
{
    g_autoptr(Played) played = play(
        TWO_NODES "events: [{at: 10, do: hang-plugin, nodes: [n-0], for: 90}]\nworkload: [{pods: ["
                  "{name: old, duration: 50, " GPU
                  "}, {name: ahead, at: 11}, {name: first, at: 20, duration: 5, " GPU "},"
                  "{name: behind, at: 30}, {name: elsewhere, at: 40, " GPU "}]}]",
        "first-fit");

    (void)state;
    assert_logged(played, "old", "end", "50");
    assert_logged(played, "ahead", "start node", "11 n-0");
    assert_logged(played, "first", "start end node", "100 105 n-0");
    assert_logged(played, "behind", "start node", "100 n-0");
    assert_logged(played, "elsewhere", "start node", "40 n-1");
    assert_causes(played, "node_fault 150");
}

static void a_hang_without_end_leaves_bound_pods_pending_for_ever(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: off, " H100 "}, {name: mig, " H100 ", mig: dynamic}]\n"
             "events: [{at: 0, do: hang-plugin, nodes: all, only_mig: true}]\nworkload: [{pods: "
             "[{name: p, replicas: 2, duration: 9, " GPU "}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "p-0", "start state", "0 finished");
    assert_logged(played, "p-1", "start state node devices", "- pending mig-0 -");
    assert_contains(logged(played, "p-1", "reason"), "hung device plugin");
    assert_true(played->run->waits_for_ever);
}

static void a_drain_stalls_behind_a_hang(void **state)
{
    g_autoptr(Played) played = play(
        TWO_NODES
        "events: [{at: 1, do: hang-plugin, nodes: n-0, for: 19}, {at: 5, do: drain, nodes: n-0}]\n"
        "workload: [{pods: [{name: old, " GPU "}, {name: stuck, at: 2, recreated_by: job, " GPU
        "}]}]",
        "first-fit");

    (void)state;
    assert_logged(played, "old", "end state", "20 evicted");
    assert_logged(played, "stuck", "start node", "20 n-1");
}

static void a_failed_node_loses_bare_pods_and_controllers_recreate_theirs(void **state)
{
    g_autoptr(Played) played = play("cluster: [{name: n, gpu: T4, gpus: 4}]\nevents: [{at: 30, do: "
                                    "fail-node, nodes: [n-0], for: 70}]\nworkload: [{pods: ["
                                    "{name: bare, duration: 50, " GPU
                                    "}, {name: job, recreated_by: job, duration: 50, " GPU "},"
                                    "{name: web, recreated_by: deployment, duration: 50, " GPU
                                    "}, {name: new, at: 60, duration: 1, " GPU "}]}]",
                                    "best-fit");

    (void)state;
    assert_logged(played, "bare", "start end state", "0 30 lost");
    assert_logged(played, "job", "start end state", "0 150 finished");
    assert_logged(played, "web", "start end state", "0 120 finished");
    assert_causes(played, "node_fault 40");
    assert_near(played->run->figures.gpu_seconds_lost, 60, 0);
    assert_near(played->run->figures.down_seconds, 140, 0);
    assert_near(played->run->gpu.out_of_service, 0.5, 0);
    assert_near(played->run->gpu.fragmentation, 0, 0);
}

static void manifests_are_recreated_by_their_kind(void **state)
{
    (void)state;
    write_file(
        "m.yaml",
        "kind: Pod\nmetadata: {name: bare}\nspec: &s {containers: [{name: c, image: i}]}\n---\n"
        "kind: Job\nmetadata: {name: job}\nspec: {template: {spec: {restartPolicy: Never, "
        "containers: [{name: c, image: i}]}}}\n---\n"
        "kind: DaemonSet\nmetadata: {name: d}\nspec: {selector: {matchLabels: {a: b}}, template: "
        "{metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}");

    g_autoptr(Played) played =
        play(TWO_NODES
             "events: [{at: 4, do: drain, nodes: [n-0]}]\nworkload: [{file: m.yaml, duration: 10}]",
             "first-fit");

    assert_logged(played, "bare", "end state", "4 evicted");
    assert_logged(played, "job-0", "end node", "14 n-1");
    assert_logged(played, "d-n-0", "end node", "10 n-0");
}

static void a_replica_from_a_dump_is_recreated_on_any_node(void **state)
{
    (void)state;
    write_file("dump.yaml",
               "kind: Pod\nmetadata: {name: web, creationTimestamp: '2026-01-01T00:00:00Z', "
               "ownerReferences: [{kind: ReplicaSet, name: w}]}\n"
               "spec: {nodeName: n-0, containers: [{name: c}]}\nstatus: {phase: Running}");

    g_autoptr(Played) played =
        play(TWO_NODES "delays: {node_loss: 300, pod_startup: 5}\nevents: [{at: 4, do: fail-node, "
                       "nodes: n-0}]\nworkload: [{file: dump.yaml, as: state}]",
             "first-fit");

    assert_logged(played, "web", "start state node", "0 running n-1");
    assert_near(played->run->figures.down_seconds, 305, 0);
}

static void a_cordon_keeps_running_pods_and_rolls_through_the_labelled_nodes(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: n, count: 3, gpu: T4, labels: {pool: a}}, {name: other, gpu: T4}]\n"
             "events: [{at: 1, do: cordon, labels: {pool: a}, batch: 2, every: 10}, {at: 50, do: "
             "uncordon, nodes: n-1}]\n"
             "workload: [{pods: [{name: old, duration: 20, " GPU "}, {name: a, at: 5, " GPU
             "}, {name: b, at: 12, replicas: 2, " GPU "}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "old", "end state", "20 finished");
    assert_logged(played, "a", "node", "n-2");
    assert_logged(played, "b-0", "node", "other-0");
    assert_logged(played, "b-1", "start node", "50 n-1");
    assert_causes(played, "node_fault 38");
}

static void an_unhealthy_gpu_is_not_given_out_and_keeps_its_pod_unless_told(void **state)
{
    g_autoptr(Played) played =
        play(TWO_NODES "events: [{at: 1, do: fail-gpu, nodes: n-0, gpus: [0, 1], for: 19}, {at: "
                       "30, do: fail-gpu, nodes: n-1, gpus: 1, evict: true}]\n"
                       "workload: [{pods: [{name: old, duration: 5, " GPU
                       "}, {name: p, at: 2, replicas: 3, " GPU "}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "old", "state", "finished");
    assert_logged(played, "p-0", "node state", "n-1 running");
    assert_logged(played, "p-1", "node state", "n-1 lost");
    assert_logged(played, "p-2", "start node", "20 n-0");
    assert_causes(played, "node_fault 18");
}

static void added_nodes_count_from_their_joining_and_serve_once_their_driver_is_up(void **state)
{
    g_autoptr(Played) played =
        play("until: 100\ndelays: {node_startup: 10}\ncluster: [{name: n, gpu: T4}]\nevents: [{at: "
             "50, do: add-nodes, like: n, count: 3}]\n"
             "workload: [{pods: [{name: p, replicas: 2, " GPU "}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "p-1", "start node", "60 n-1");
    assert_causes(played, "startup 10, capacity 50");
    assert_near(played->run->gpu.allocation, (100.0 + 40) / (50 + 4 * 50), 1e-15);
    assert_near(played->run->gpu.peak_allocation, 1, 0);
}

#define RELAYOUT(options)                                                                          \
    "delays: {mig_manager: 30}\ncluster: [{name: n, " H100                                         \
    ", mig: [{3g.40gb: 2}, {3g.40gb: 2}]}]\n"                                                      \
    "events: [{at: 10, do: set-mig, nodes: n, " options                                            \
    "}]\nworkload: [{pods: [{name: old, duration: 100, requests: {3g.40gb: 1}},"                   \
    "{name: small, duration: 1, requests: {1g.10gb: 1}}, {name: same, at: 20, duration: 1, "       \
    "requests: {3g.40gb: 1}}]}]"

static void a_change_of_layout_stops_the_whole_node_but_spares_unchanged_gpus(void **state)
{
    g_autoptr(Played) played = play(RELAYOUT("mig: [{3g.40gb: 2}, {1g.10gb: 7}]"), "first-fit");

    (void)state;
    assert_logged(played, "old", "end state", "100 finished");
    assert_logged(played, "small", "start devices", "40 1/1g.10gb@0");
    assert_logged(played, "same", "start", "40");
    assert_causes(played, "reconfiguration 50, layout 10");
}

static void on_a_busy_gpu_it_fails_or_waits_or_evicts(void **state)
{
    g_autoptr(Played) fails = play(RELAYOUT("mig: [{1g.10gb: 7}, {3g.40gb: 2}]"), "first-fit");
    g_autoptr(Played) waits =
        play(RELAYOUT("mig: [{1g.10gb: 7}, {3g.40gb: 2}], if_busy: wait"), "first-fit");
    g_autoptr(Played) evicts =
        play(RELAYOUT("mig: [{1g.10gb: 7}, {3g.40gb: 2}], if_busy: evict"), "first-fit");
    g_autoptr(Played) mode = play(RELAYOUT("mig: [{3g.40gb: 2}, off]"), "first-fit");
    g_autoptr(Played) in_place = play(RELAYOUT("mig: {3g.40gb: 2}"), "first-fit");

    (void)state;
    assert_logged(fails, "small", "state", "pending");
    assert_contains(fails->warnings, "failed on 1 node, first on n-0 at 10 s");
    assert_logged(waits, "small", "start", "130");
    assert_logged(evicts, "old", "end state", "10 evicted");
    assert_logged(evicts, "small", "start", "40");
    assert_int_equal(mode->run->disruption.failed_layout_changes, 1);
    assert_logged(in_place, "same", "start", "20");
    assert_logged(in_place, "small", "state", "never-fit");
}

#define DELAYED(gpu)                                                                               \
    "delays: {create_instance: 2, destroy_instance: 3, mig_mode: 10, pod_startup: 1}\ncluster: "   \
    "[{gpu: " gpu ", mig: dynamic}]\n"                                                             \
    "workload: [{pods: [{name: p, replicas: 2, duration: 20, requests: {3g.40gb: 1}}, {name: "     \
    "whole, duration: 0, " GPU "}]}]"

static void a_gpu_makes_one_instance_at_a_time_and_only_hopper_switches_mode(void **state)
{
    g_autoptr(Played) hopper = play(DELAYED("H100-SXM5-80GB"), "first-fit");
    g_autoptr(Played) ampere = play(DELAYED("A100-SXM4-80GB"), "first-fit");

    (void)state;
    assert_logged(hopper, "p-0", "start end", "13 33");
    assert_logged(hopper, "p-1", "start end", "15 35");
    assert_logged(hopper, "whole", "start end", "50 50"); /* 33 + 3 + 3 + 10 + 1 */
    assert_causes(hopper, "reconfiguration 40, startup 3, capacity 35");
    assert_logged(ampere, "p-1", "start", "5");
    assert_logged(ampere, "whole", "start", "32"); /* 23 + 3 + 3 + 2 + 1 */
}

static void the_published_delays_are_the_medians_of_the_catalogues_timings(void **state)
{
    g_autoptr(Json) geometry = json_load(SOURCE_DIR "/policies/tests/data/mig_geometry.json");
    g_autoptr(Played) played =
        play(TWO_NODES "delays: {published: true, node_loss: 7}\nworkload: []", "first-fit");
    const int64_t *delays_ms = played->scenario->delays_ms;

    (void)state;
    assert_int_equal(delays_ms[DELAY_CREATE_INSTANCE],
                     llround(1000 * json_number(geometry, "timings 2 seconds 3g")));
    assert_int_equal(delays_ms[DELAY_DESTROY_INSTANCE],
                     llround(1000 * json_number(geometry, "timings 3 seconds 3g")));
    assert_int_equal(delays_ms[DELAY_MIG_MANAGER],
                     llround(1000 * json_number(geometry, "timings 6 seconds samples 1")));
    assert_int_equal(delays_ms[DELAY_POD_STARTUP],
                     llround(1000 * json_number(geometry, "timings 7 seconds samples 0")));
    assert_int_equal(delays_ms[DELAY_NODE_LOSS], 7000);
}

/* Up for 900 s on average and down for 100 s, a node is down a tenth of the time. */
static void random_failures_have_the_availability_of_their_means_and_follow_the_seed(void **state)
{
    const char *scenario = "until: 1000000\ncluster: [{count: 10, gpu: T4}]\nevents: [{do: "
                           "fail-node, nodes: all, mtbf: 900, for: 100}]\nworkload: [{pods: [{}]}]";
    g_autoptr(Played) first = play_seed(scenario, "first-fit", 1);
    g_autoptr(Played) same = play_seed(scenario, "random", 1);
    g_autoptr(Played) other = play_seed(scenario, "first-fit", 2);

    (void)state;
    assert_near(first->run->gpu.out_of_service, 0.1, 0.003);
    assert_near(same->run->gpu.out_of_service, first->run->gpu.out_of_service, 0);
    assert_true(other->run->gpu.out_of_service != first->run->gpu.out_of_service);
}

static void a_job_longer_than_the_time_between_failures_still_ends(void **state)
{
    g_autoptr(Played) played =
        play(TWO_NODES "events: [{do: fail-node, nodes: all, mtbf: 10, for: 1}]\nworkload: [{pods: "
                       "[{name: j, recreated_by: job, duration: 1000}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "j", "state", "finished");
    assert_true(played->run->disruption.recreated > 50);
}

static void events_pass_over_absent_nodes_and_leave_nothing_behind_once_undone(void **state)
{
    g_autoptr(Played) replaced =
        play(TWO_NODES "events: [{at: 0, do: fail-node, nodes: all}, {at: 100, do: add-nodes, "
                       "like: n}]\nworkload: [{pods: [{name: p}]}]",
             "first-fit");
    g_autoptr(Played) undone =
        play(TWO_NODES "events: [{at: 1, do: cordon, nodes: all, for: 30d}, {at: 2, do: uncordon, "
                       "nodes: all}]\nworkload: [{pods: [{name: p}]}]",
             "first-fit");
    g_autoptr(Played) stalled =
        play(TWO_NODES "events: [{at: 0, do: hang-plugin, nodes: all, for: 500}, {at: 30, do: "
                       "drain, nodes: all, for: 30}]\nworkload: [{pods: [{name: p, " GPU "}]}]",
             "first-fit");

    (void)state;
    assert_logged(replaced, "p", "start node", "100 n-2");
    assert_int_equal(undone->run->end_ms, 2000);
    assert_logged(stalled, "p", "start state", "500 running");
}

static void nobody_is_preempted_behind_a_hang(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{gpu: T4, gpus: 2}]\nevents: [{at: 10, do: hang-plugin, nodes: all, for: "
             "90}]\nworkload: [{pods: [{name: low, " GPU "},"
             "{name: high, at: 20, replicas: 2, priority: 1, " GPU "}]}]",
             "kube-default");

    (void)state;
    assert_logged(played, "low", "end state", "100 preempted");
}

static void a_bad_event_is_refused_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"{at: 1, do: drain, nodes: [n-7]}",
         "s.yaml:3: the event names the node \"n-7\", which is not in the cluster"},
        {"{at: 1, do: drain, labels: {a: b}}", "reaches no node"},
        {"{at: 1, do: drain}", "drain needs \"nodes\""},
        {"{do: drain, nodes: all}", "\"at\""},
        {"{at: 1, do: fail-nodes, nodes: all}", "fail-node"},
        {"{at: 1, do: drain, nodes: all, mig: off}", "\"mig\""},
        {"{at: 1, do: fail-gpu, nodes: all, gpus: [2]}", "from 0 to 1"},
        {"{do: fail-node, nodes: all, mtbf: 1d}", "\"for\""},
        {"{at: 1, do: set-mig, nodes: all, mig: dynamic}", "T4 has no MIG"},
        {"{at: 1, do: add-nodes, like: m}", "no node group \"m\""},
    };

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(phrase_printf(TWO_NODES "workload: []\nevents: [%s]", cases[i][0]).text,
                       cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_gpu_pod_on_a_hung_node_blocks_all_behind_it),
        cmocka_unit_test(a_hang_without_end_leaves_bound_pods_pending_for_ever),
        cmocka_unit_test(a_drain_stalls_behind_a_hang),
        cmocka_unit_test(a_failed_node_loses_bare_pods_and_controllers_recreate_theirs),
        cmocka_unit_test(manifests_are_recreated_by_their_kind),
        cmocka_unit_test(a_replica_from_a_dump_is_recreated_on_any_node),
        cmocka_unit_test(a_cordon_keeps_running_pods_and_rolls_through_the_labelled_nodes),
        cmocka_unit_test(an_unhealthy_gpu_is_not_given_out_and_keeps_its_pod_unless_told),
        cmocka_unit_test(added_nodes_count_from_their_joining_and_serve_once_their_driver_is_up),
        cmocka_unit_test(a_change_of_layout_stops_the_whole_node_but_spares_unchanged_gpus),
        cmocka_unit_test(on_a_busy_gpu_it_fails_or_waits_or_evicts),
        cmocka_unit_test(a_gpu_makes_one_instance_at_a_time_and_only_hopper_switches_mode),
        cmocka_unit_test(the_published_delays_are_the_medians_of_the_catalogues_timings),
        cmocka_unit_test(random_failures_have_the_availability_of_their_means_and_follow_the_seed),
        cmocka_unit_test(a_job_longer_than_the_time_between_failures_still_ends),
        cmocka_unit_test(events_pass_over_absent_nodes_and_leave_nothing_behind_once_undone),
        cmocka_unit_test(nobody_is_preempted_behind_a_hang),
        cmocka_unit_test(a_bad_event_is_refused_with_its_line),
    };

    return RUN_WITH_FILES(tests);
}
