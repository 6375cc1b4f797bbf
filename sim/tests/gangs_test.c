/* Gangs and the backfill queue. */
#include "sim/tests/playing.h"

#define NODES(count) "cluster: [{name: n, count: " #count ", gpu: T4, gpus: 8}]\n"

static void a_gang_holds_nothing_until_all_of_it_fits(void **state)
{
    g_autoptr(Played) played =
        play(NODES(2) "workload: [{pods: [{duration: 50, requests: {gpu: 1}},"
                      "{name: g, at: 1, gang: g, replicas: 2, duration: 10, requests: {gpu: 8}}, "
                      "{name: later, at: 2, duration: 5, requests: {gpu: 8}}]}]",
             "best-fit");

    (void)state;
    assert_logged(played, "later", "start", "2");
    assert_logged(played, "g-0", "start", "50");
    assert_logged(played, "g-1", "start", "50");
    assert_causes(played, "capacity 98");
}

static void a_gang_waits_for_its_last_member(void **state)
{
    g_autoptr(Played) played = play(
        NODES(1) "workload: [{pods: [{name: a, gang: g}, {name: b, at: 7, gang: g}]}]", "best-fit");

    (void)state;
    assert_logged(played, "a", "start", "7");
    assert_causes(played, "queue 7");
    assert_contains(played->warnings, "arrive at different times");
}

/* Only 3 + 2 + 2 twice fills two nodes of 7, and no policy finds that one pod at a time. */
static void a_gang_starts_whenever_there_is_a_way(void **state)
{
    (void)state;
    for (size_t i = 0; i < mig_builtin_count(); i++) {
        g_autoptr(Played) played =
            play("cluster: [{count: 2, gpu: T4, gpus: 7}]\nworkload: [{pods: [{name: a, gang: g, "
                 "replicas: 2, requests: {gpu: 3}},"
                 "{name: b, gang: g, replicas: 4, requests: {gpu: 2}}]}]",
                 mig_builtin_policy(i)->name);

        assert_int_equal(played->run->pods.started, 6);
    }
}

static void a_gang_that_can_never_fit_says_so_and_holds_up_nobody(void **state)
{
    g_autoptr(Played) played =
        play(NODES(2) "queue: fifo\nworkload: [{pods: [{name: g, gang: train, replicas: 3, "
                      "requests: {gpu: 5}}, {name: p, at: 1}]}]",
             "best-fit");

    (void)state;
    assert_int_equal(played->run->pods.never_fit, 3);
    assert_contains(played->warnings,
                    "its gang \"train\" of 3 pods with 5 nvidia.com/gpu each has no room at once");
    assert_logged(played, "p", "start", "1");
}

static void a_gang_loses_its_place_as_one(void **state)
{
    g_autoptr(Played) played =
        play(NODES(3) "events: [{at: 4, do: fail-node, nodes: n-1}]\n"
                      "workload: [{pods: [{name: g, gang: g, recreated_by: job, replicas: 2, "
                      "duration: 10, requests: {gpu: 8}}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "g-0", "end node", "14 n-0");
    assert_logged(played, "g-1", "end node", "14 n-2");
    assert_near(played->run->figures.gpu_seconds_lost, 16 * 4, 0);
}

static void a_gang_never_runs_short(void **state)
{
    g_autoptr(Played) again =
        play(NODES(1) "events: [{at: 50, do: delete-pod, pods: [w-0, w-1]}]\nworkload: [{pods: "
                      "[{name: w, replicas: 2, gang: a, duration: 1},"
                      "{at: 20, duration: 500, requests: {gpu: 4}}, {name: w, at: 100, replicas: "
                      "2, gang: b, pending_timeout: 1h, requests: {gpu: 4}},"
                      "{name: now, at: 200, replicas: 2, gang: c, pending_timeout: 0}]}]",
             "first-fit");
    g_autoptr(Played) hung =
        play(NODES(2) "events: [{at: 0, do: hang-plugin, nodes: n-1}]\nworkload: [{pods: [{name: "
                      "g, replicas: 2, gang: g, pending_timeout: 60, requests: {gpu: 8}},"
                      "{name: taken}, {name: taken, gang: h}, {name: partner, gang: h}]}]",
             "first-fit");

    (void)state;
    assert_contains(again->log->str, "w-0,100,520,");
    assert_logged(again, "now-1", "start", "200");
    assert_logged(hung, "g-0", "start end state", "0 60 timed-out");
    assert_logged(hung, "partner", "state", "rejected");
}

static void backfill_allows_for_the_making_of_instances(void **state)
{
    g_autoptr(Played) played =
        play("queue: backfill\ndelays: {create_instance: 10}\ncluster: [{" H100
             ", gpus: 2, mig: dynamic}]\nworkload: [{pods: [{duration: 100, requests: {gpu: 1}},"
             "{name: big, at: 1, duration: 9, requests: {gpu: 2}}, {at: 2, duration: 80, requests: "
             "{1g.10gb: 7}}, {name: whole, at: 3, duration: 95, requests: {gpu: 1}}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "whole", "start", "3");
    assert_logged(played, "big", "start", "100");
}

static void a_job_larger_than_any_node_is_split_and_a_pod_is_not(void **state)
{
    (void)state;
    write_file(
        "jobs.csv",
        "timestamp,duration,num_gpus\n2017-10-09 07:00:00,60,20\n2017-10-09 07:00:01,60,25\n");
    write_file("pods.csv", "name,arrival,resource,count,cpu\nbig,100,gpu,12,6\n");

    g_autoptr(Played) played =
        play(NODES(3) "workload: [{file: jobs.csv}, {file: pods.csv}]", "first-fit");
    g_autoptr(Played) told = play("cluster: [{count: 2, gpu: T4, gpus: 8, cpu: 4}]\nworkload: "
                                  "[{file: pods.csv, split_job: true}]",
                                  "first-fit");

    assert_logged(played, "pod-0-1", "start node distinct_devices", "0 n-1 8");
    assert_logged(played, "pod-0-2", "start node distinct_devices", "0 n-2 4");
    assert_logged(played, "pod-1", "state", "never-fit");
    assert_logged(played, "big", "state", "never-fit");
    assert_logged(told, "big-1", "state distinct_devices", "running 4");
}

#define STARVING(queue)                                                                            \
    NODES(1)                                                                                       \
    "queue: " queue "\nworkload: [{pods: [{duration: 100, requests: {gpu: 4}}, {name: big, at: "   \
    "1, duration: 10, requests: {gpu: 7}},"                                                        \
    "{name: long, at: 2, duration: 500, requests: {gpu: 2}}, {name: short, at: 3, duration: 97, "  \
    "requests: {gpu: 2}},"                                                                         \
    "{name: spare, at: 4, duration: 500, requests: {gpu: 1}}, {name: over, at: 5, duration: 96, "  \
    "requests: {gpu: 1}}]}]"

static void backfill_starts_only_what_does_not_put_off_the_oldest_pod(void **state)
{
    g_autoptr(Played) starved = play(STARVING("kubernetes"), "best-fit");
    g_autoptr(Played) played = play(STARVING("backfill"), "best-fit");

    (void)state;
    assert_logged(starved, "big", "start", "502");
    assert_logged(played, "big", "start", "100");
    assert_logged(played, "long", "start", "110");
    assert_logged(played, "short", "start", "3");
    assert_logged(played, "spare", "start", "4");
    assert_logged(played, "over", "start", "110");
    assert_causes(played, "queue 97, capacity 215");
}

/* The fullest GPU is the one that will be empty at 100, so the long pod has to take the other. */
static void backfill_steers_a_long_pod_around_the_reserved_gpu(void **state)
{
    g_autoptr(Played) played = play(
        "queue: backfill\ncluster: [{" H100
        ", gpus: 2, mig: dynamic}]\nworkload: [{pods: [{duration: 100, requests: {4g.40gb: 1}},"
        "{duration: 900, requests: {4g.40gb: 1}}, {name: whole, at: 1, requests: {gpu: 1}}, {name: "
        "long, at: 2, requests: {1g.10gb: 1}}]}]",
        "first-fit");

    (void)state;
    assert_logged(played, "long", "start devices", "2 1/1g.10gb@4");
    assert_logged(played, "whole", "start", "100");
}

static void backfill_reserves_for_a_gang_and_not_for_a_pod_that_no_finish_helps(void **state)
{
    g_autoptr(Played) played =
        play(NODES(3) "queue: backfill\nworkload: [{pods: [{node: n-0, requests: {gpu: 1}}, {node: "
                      "n-1, duration: 50, requests: {gpu: 1}},"
                      "{name: stuck, node: n-0, requests: {gpu: 8}}, {name: g, at: 1, gang: g, "
                      "replicas: 2, duration: 5, requests: {gpu: 8}},"
                      "{name: long, at: 2, replicas: 2, duration: 99, requests: {gpu: 4}}]}]",
             "best-fit");

    (void)state;
    assert_logged(played, "g-0", "start", "50");
    assert_logged(played, "long-0", "start node", "2 n-0");
    assert_logged(played, "long-1", "start", "55");
}

/* Of its 82,247 jobs, 289 have more than 8 GPUs. Counting a pod for each 8 gives 82755. */
static void all_of_philly_runs_on_120_nodes_under_each_queue(void **state)
{
    (void)state;
    require_shared_file(SHARED_DIR "/traces/philly/philly.csv");
    for (const char *const *queue = KEYS("kubernetes", "kube-scheduler", "fifo", "backfill");
         *queue; queue++) {
        g_autofree char *scenario = g_strconcat(NODES(120) "workload: [{file: '" SHARED_DIR
                                                           "/traces/philly/philly.csv'}]\nqueue: ",
                                                *queue, NULL);
        g_autoptr(Played) played = play(scenario, "best-fit");

        assert_int_equal(played->run->pods.submitted, 82755);
        assert_int_equal(played->run->pods.started, 82755);
        assert_near(played->run->gpu.allocation_at_end, 0, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gang_holds_nothing_until_all_of_it_fits),
        cmocka_unit_test(a_gang_waits_for_its_last_member),
        cmocka_unit_test(a_gang_starts_whenever_there_is_a_way),
        cmocka_unit_test(a_gang_that_can_never_fit_says_so_and_holds_up_nobody),
        cmocka_unit_test(a_gang_loses_its_place_as_one),
        cmocka_unit_test(a_gang_never_runs_short),
        cmocka_unit_test(backfill_allows_for_the_making_of_instances),
        cmocka_unit_test(a_job_larger_than_any_node_is_split_and_a_pod_is_not),
        cmocka_unit_test(backfill_starts_only_what_does_not_put_off_the_oldest_pod),
        cmocka_unit_test(backfill_steers_a_long_pod_around_the_reserved_gpu),
        cmocka_unit_test(backfill_reserves_for_a_gang_and_not_for_a_pod_that_no_finish_helps),
        cmocka_unit_test(all_of_philly_runs_on_120_nodes_under_each_queue),
    };

    return RUN_WITH_FILES(tests);
}
