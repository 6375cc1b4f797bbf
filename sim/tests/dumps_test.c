/* What a live cluster's pods say: gates, stalls, deletions, and nodes that have changed since. */
#include "sim/tests/playing.h"

#define TWO_NODES "cluster: [{name: g, count: 2, " H100 ", gpus: 8}]\n"
#define PROBE(gpus) "{pods: [{name: probe, at: 1m, requests: {gpu: " #gpus "}}]}"

struct dumped {
    const char *name;
    int gpus;
    const char *created; /* The time of day on 2026-03-01. */
    const char *metadata;
    const char *spec;
    const char *status;
};

static void write_dump(const struct dumped *pod)
{
    g_autoptr(GString) text = g_string_new("kind: List\nitems:\n");

    for (; pod->name; pod++)
        g_string_append_printf(
            text,
            "- {kind: Pod, metadata: {name: %s, creationTimestamp: '2026-03-01T%s:00Z', %s}, spec: "
            "{containers: [{name: c, resources: {limits: {nvidia.com/gpu: %d}}}], %s}, status: "
            "{%s}}\n",
            pod->name, pod->created, pod->metadata, pod->gpus, pod->spec, pod->status);
    write_file("pods.yaml", text->str);
}

#define DUMP(...) write_dump((const struct dumped[]){__VA_ARGS__, {0}})
#define RUNNING(at) "phase: Running, startTime: '2026-03-01T" at ":00Z'"
#define WAITING(list, reason) "phase: Pending, " list ": [{state: {waiting: {reason: " reason "}}}]"
#define UNSCHEDULABLE(message)                                                                     \
    "phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: '" message "'}]"

static void a_list_with_live_pods_is_the_state_unless_told_otherwise(void **state)
{
    DUMP({"old", 2, "00:00", "", "nodeName: g-1", RUNNING("00:00")},
         {"done", 8, "01:00", "", "nodeName: g-0", "phase: Succeeded"},
         {"new", 6, "20:00", "", "nodeName: g-0", RUNNING("20:00")},
         {"large", 8, "21:00", "", "", "phase: Pending"});

    g_autoptr(Played) now = play(TWO_NODES "workload: [{file: pods.yaml}]", "best-fit");
    g_autoptr(Played) past =
        play(TWO_NODES "workload: [{file: pods.yaml, as: history}]", "best-fit");
    g_autoptr(Played) elsewhere =
        play("cluster: [{name: other, count: 2, " H100 ", gpus: 8}]\nworkload: [{file: pods.yaml}]",
             "best-fit");

    (void)state;
    assert_near(now->run->gpu.allocation, 0.5, 0);
    assert_logged(now, "large", "state", "pending");
    assert_logged(past, "large", "arrival start", "75600 75600");
    assert_near(elsewhere->run->gpu.allocation, 1, 0);
}

static void pods_of_nodes_that_are_not_listed_are_no_silent_loss(void **state)
{
    (void)state;
    DUMP({"listed", 1, "00:00", "", "nodeName: g-0", RUNNING("00:00")},
         {"web", 0, "00:00", "", "nodeName: cpu-0", RUNNING("00:00")},
         {"train", 4, "00:00", "", "nodeName: g-7", RUNNING("00:00")});
    assert_refused(TWO_NODES "workload: [{file: pods.yaml}]",
                   "pods.yaml:5: the pod train holds devices on the node g-7");

    g_autoptr(Played) played =
        play(TWO_NODES "workload: [{file: pods.yaml, ignore: [unlisted-nodes]}]", "best-fit");

    assert_int_equal(played->run->pods.submitted, 1);
}

static void gates_and_volumes_hold_pods_under_every_queue(void **state)
{
    (void)state;
    DUMP({"gate", 8, "00:00", "", "schedulingGates: [{name: a/b}]", "phase: Pending"},
         {"huge", 9, "00:00", "", "schedulingGates: [{name: a/b}]", "phase: Pending"},
         {"lost", 8, "00:00", "", "",
          UNSCHEDULABLE("0/2 nodes are available: persistentvolumeclaim \"x\" not found")},
         {"full", 8, "00:00", "", "",
          UNSCHEDULABLE("0/2 nodes are available: 2 Insufficient nvidia.com/gpu")});
    for (const char *const *queue = KEYS("kubernetes", "kube-scheduler", "fifo", "backfill");
         *queue; queue++) {
        g_autofree char *scenario = g_strconcat(
            TWO_NODES "until: 100\nworkload: [{file: pods.yaml}, " PROBE(8) "]\nqueue: ", *queue,
            NULL);
        g_autoptr(Played) played = play(scenario, "kube-default");

        assert_causes(played, "gated 300");
        assert_logged(played, "gate", "state reason",
                      "pending SchedulingGated: held by the scheduling gate a/b");
        assert_logged(played, "full", "start", "0");
        assert_logged(played, "probe", "start", "60");
    }
}

static void a_bound_pod_that_is_stuck_holds_its_gpus_and_one_that_is_starting_starts(void **state)
{
    DUMP({"stuck", 8, "00:00", "", "nodeName: g-0",
          WAITING("initContainerStatuses", "CrashLoopBackOff")},
         {"starting", 4, "00:00", "", "nodeName: g-1",
          WAITING("containerStatuses", "ContainerCreating")},
         {"running", 4, "00:00", "", "nodeName: g-1", RUNNING("00:00")});

    g_autoptr(Played) played =
        play(TWO_NODES "delays: {pod_startup: 30}\nuntil: 100\nworkload: [{file: pods.yaml}]",
             "best-fit");

    (void)state;
    assert_logged(played, "stuck", "start node reason",
                  "- g-0 \"bound, but stuck in CrashLoopBackOff\"");
    assert_logged(played, "starting", "start", "30");
    assert_logged(played, "running", "start", "0");
    assert_causes(played, "startup 130");
    assert_near(played->run->gpu.allocation, 1, 0);
}

static void a_terminating_pod_has_what_is_left_of_its_grace(void **state)
{
    /* The deletion was asked for at 10:00, and the newest pod shows that it is 10:04 at least. */
    DUMP({"leaving", 8, "00:00",
          "deletionTimestamp: '2026-03-01T10:10:00Z', deletionGracePeriodSeconds: 600",
          "nodeName: g-0", RUNNING("00:00")},
         {"newest", 8, "10:04", "", "nodeName: g-1", RUNNING("10:04")});

    g_autoptr(Played) played =
        play(TWO_NODES "workload: [{file: pods.yaml}, " PROBE(8) "]", "best-fit");

    (void)state;
    assert_logged(played, "probe", "start node", "360 g-0");
}

static void a_wait_that_ended_in_deletion_holds_nothing(void **state)
{
    DUMP({"cancelled", 8, "00:00", "deletionTimestamp: '2026-03-01T09:00:00Z'", "",
          "phase: Pending"},
         {"waited", 8, "00:00", "", "nodeName: g-0",
          "phase: Succeeded, startTime: '2026-03-01T03:00:00Z', containerStatuses: [{state: "
          "{terminated: {finishedAt: '2026-03-01T04:00:00Z'}}}]"});

    g_autoptr(Played) played =
        play(TWO_NODES "workload: [{file: pods.yaml, from: 2026-03-01T02:00:00Z}]", "best-fit");

    (void)state;
    assert_logged(played, "waited", "start end", "0 3600");
    assert_near(figures_by(played, BY_TEAM, "default")->gpu_hours, 8, 0);
}

static void a_scheduler_setting_that_is_not_modelled_is_refused_where_it_counts(void **state)
{
#define EXTENDED                                                                                   \
    TWO_NODES "workload: [" PROBE(1) "]\nscheduler_config: {extenders: [{urlPrefix: x}]}\n"
    g_autoptr(Played) unused = play(EXTENDED, "best-fit");
    g_autoptr(Played) ignored = play(EXTENDED "ignore: [extenders]", "kube-scheduler");

    (void)state;
    assert_refused(EXTENDED "policies: [kube-scheduler]", "ignore: [extenders]");
    assert_int_equal(unused->run->pods.started + ignored->run->pods.started, 2);
}

static void a_pod_that_is_pending_in_the_dump_does_not_start_unremarked(void **state)
{
    DUMP({"runs", 2, "00:00", "", "nodeName: g-0", RUNNING("00:00")},
         {"volume", 1, "00:00", "", "",
          UNSCHEDULABLE("0/2 nodes are available: 2 node(s) had volume node affinity conflict.")},
         {"room", 1, "00:00", "", "",
          UNSCHEDULABLE("0/2 nodes are available: 2 Insufficient nvidia.com/gpu.")});

    g_autoptr(Played) played =
        play(TWO_NODES "until: 100\nworkload: [{file: pods.yaml}]", "kube-default");

    (void)state;
    assert_logged(played, "volume", "state", "pending");
    assert_non_null(strstr(logged(played, "volume", "reason"), "affinity conflict"));
    assert_causes(played, "gated 100");
    assert_logged(played, "room", "start", "0");
    assert_non_null(strstr(played->warnings, "room for 1 pod that the dump shows as Pending"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_with_live_pods_is_the_state_unless_told_otherwise),
        cmocka_unit_test(pods_of_nodes_that_are_not_listed_are_no_silent_loss),
        cmocka_unit_test(gates_and_volumes_hold_pods_under_every_queue),
        cmocka_unit_test(a_bound_pod_that_is_stuck_holds_its_gpus_and_one_that_is_starting_starts),
        cmocka_unit_test(a_pod_that_is_pending_in_the_dump_does_not_start_unremarked),
        cmocka_unit_test(a_terminating_pod_has_what_is_left_of_its_grace),
        cmocka_unit_test(a_wait_that_ended_in_deletion_holds_nothing),
        cmocka_unit_test(a_scheduler_setting_that_is_not_modelled_is_refused_where_it_counts),
    };

    return RUN_WITH_FILES(tests);
}
