/* Running pods are moved for one that has waited. */
#include "sim/tests/playing.h"

/* From the first minute on, each node has one GPU free. Only "a" can be moved. */
#define SPLIT(a, big)                                                                              \
    "cluster: [{name: n, count: 2, gpu: T4, gpus: 2}]\n"                                           \
    "workload:\n- pods:\n"                                                                         \
    "  - {name: a, duration: 1h, requests: {gpu: 1}, " a "}\n"                                     \
    "  - {name: b, duration: 1m, requests: {gpu: 1}}\n"                                            \
    "  - {name: c, duration: 2h, requests: {gpu: 1}}\n"                                            \
    "  - {name: d, duration: 1m, requests: {gpu: 1}}\n"                                            \
    "  - {name: big, at: 10m, duration: 1h, requests: {gpu: 2}, " big "}\n"
#define A_JOB SPLIT("recreated_by: job", "")

static void a_moved_pod_keeps_its_work_with_a_checkpoint_and_pauses_for_it(void **state)
{
    g_autoptr(Played) played = play(A_JOB "defragment: {after: 2m, checkpoint: 30s}", "first-fit");

    (void)state;
    assert_logged(played, "big", "start node", "720 n-0");
    assert_logged(played, "a", "start end state node", "0 3630 finished n-1");
    assert_causes(played, "fragmentation 120");
    assert_near(played->run->figures.moved, 1, 0);
    assert_near(played->run->figures.down_seconds, 30, 0);
    assert_near(played->run->figures.gpu_seconds_lost, 0, 0);
}

static void without_a_checkpoint_a_job_starts_over_and_a_service_goes_on(void **state)
{
    g_autoptr(Played) job = play(A_JOB "defragment: true", "first-fit");
    g_autoptr(Played) service =
        play(SPLIT("recreated_by: deployment", "") "defragment: true", "first-fit");

    (void)state;
    assert_logged(job, "a", "end", "4320");
    assert_near(job->run->figures.gpu_seconds_lost, 720, 0);
    assert_logged(service, "a", "end", "3600");
    assert_near(service->run->figures.gpu_seconds_lost, 0, 0);
}

static void a_pod_that_may_not_be_moved_stays(void **state)
{
    const char *const *scenarios = KEYS(
        SPLIT("", "") "defragment: true", SPLIT("recreated_by: daemonset", "") "defragment: true",
        SPLIT("recreated_by: job, priority: 1", "") "defragment: true",
        SPLIT("recreated_by: job, node: n-0", "") "defragment: true",
        A_JOB "defragment: {moves: 0}", A_JOB "defragment: {after: 50m}", A_JOB);

    (void)state;
    for (const char *const *scenario = scenarios; *scenario; scenario++) {
        g_autoptr(Played) played = play(*scenario, "first-fit");

        assert_logged(played, "big", "start", "3600");
        assert_near(played->run->figures.moved, 0, 0);
    }
}

static void an_instance_moves_within_its_gpu_under_any_queue(void **state)
{
    (void)state;
    for (const char *const *queue = KEYS("kubernetes", "kube-scheduler", "fifo", "backfill");
         *queue; queue++) {
        g_autofree char *scenario = g_strconcat(
            "cluster: [{" H100 ", mig: dynamic}]\ndefragment: {after: 5s, checkpoint: 0}\n"
            "workload: [{recreated_by: job, pods: [{name: small, duration: 1h, requests: {1g.10gb: "
            "1}}, "
            "{name: large, at: 1m, duration: 1m, requests: {4g.40gb: 1}}]}]\nqueue: ",
            *queue, NULL);
        g_autoptr(Played) played = play(scenario, "first-fit");

        assert_logged(played, "large", "start devices", "65 0/4g.40gb@0");
        /* Of the starts 4, 5 and 6, only the last leaves room for a 2g.20gb. */
        assert_logged(played, "small", "end devices", "3600 0/1g.10gb@6");
        assert_causes(played, "geometry 5");
    }
}

/* When it is due, nothing is free. Moves help only once "d" has ended. */
static void it_tries_again_for_as_long_as_the_pod_waits(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{count: 2, gpu: T4, gpus: 2}]\ndefragment: {after: 1m}\n"
             "workload:\n- recreated_by: deployment\n  pods:\n"
             "  - {name: a, duration: 9h, requests: {gpu: 1}}\n"
             "  - {name: b, duration: 1h, requests: {gpu: 1}}\n"
             "  - {name: c, duration: 9h, requests: {gpu: 1}}\n"
             "  - {name: d, duration: 2h, requests: {gpu: 1}}\n"
             "  - {name: big, duration: 1h, requests: {gpu: 2}}\n",
             "first-fit");

    (void)state;
    assert_logged(played, "big", "start", "7200");
    assert_causes(played, "capacity 7200");
}

/* Three nodes hold a pod each, and the gang needs two of them empty. */
static void a_gang_gets_room_for_all_its_members(void **state)
{
    (void)state;
    for (int moves = 1; moves <= 2; moves++) {
        g_autofree char *scenario = g_strdup_printf(
            "cluster: [{count: 3, gpu: T4, gpus: 3}]\ndefragment: {after: 0, moves: %d}\n"
            "workload:\n- recreated_by: deployment\n  pods:\n"
            "  - {name: filler, replicas: 3, duration: 1m, requests: {gpu: 2}}\n"
            "  - {name: small, replicas: 3, duration: 1h, requests: {gpu: 1}}\n"
            "  - {name: worker, replicas: 2, gang: g, at: 5m, duration: 1h, requests: {gpu: 3}}\n",
            moves);
        g_autoptr(Played) played = play(scenario, "first-fit");

        assert_logged(played, "worker-1", "start", moves == 2 ? "300" : "3600");
        assert_near(played->run->figures.moved, moves == 2 ? 2 : 0, 0);
    }
}

static void with_free_checkpoints_every_pod_runs_for_just_its_duration(void **state)
{
    (void)state;
    for (size_t i = 0; i < mig_builtin_count(); i++) {
        g_autoptr(Played) played = play_seed(
            "cluster: [{count: 2, " H100 ", gpus: 2, mig: dynamic}]\n"
            "defragment: {after: 10, checkpoint: 0}\n"
            "workload: [{generate: {count: 300, arrivals: {poisson: 0.07}, duration: 100, mix: ["
            "{weight: 4, requests: {1g.10gb: 1}}, {weight: 2, requests: {3g.40gb: 1}}, "
            "{weight: 1, requests: {4g.40gb: 1}}, {weight: 1, requests: {gpu: 1}}]}}]",
            mig_builtin_policy(i)->name, i);

        assert_true(played->run->figures.moved > 0);
        for (int pod = 0; pod < 300; pod++) {
            char *end = NULL;
            double start = g_ascii_strtod(
                logged(played, phrase_printf("synthetic-%d", pod).text, "start end"), &end);

            assert_near(g_ascii_strtod(end, NULL) - start, 100, 1e-6);
        }
    }
}

static void wrong_settings_are_refused(void **state)
{
    (void)state;
    assert_refused(A_JOB "defragment: often", "true, false, or settings");
    assert_refused(A_JOB "defragment: {moves: 65}", "from 0 to 64");
    assert_refused(A_JOB "defragment: {before: 1m}", "before");
    assert_refused(A_JOB "defragment: true\nfill: {to: 1}", "defragment");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moved_pod_keeps_its_work_with_a_checkpoint_and_pauses_for_it),
        cmocka_unit_test(without_a_checkpoint_a_job_starts_over_and_a_service_goes_on),
        cmocka_unit_test(a_pod_that_may_not_be_moved_stays),
        cmocka_unit_test(an_instance_moves_within_its_gpu_under_any_queue),
        cmocka_unit_test(it_tries_again_for_as_long_as_the_pod_waits),
        cmocka_unit_test(a_gang_gets_room_for_all_its_members),
        cmocka_unit_test(with_free_checkpoints_every_pod_runs_for_just_its_duration),
        cmocka_unit_test(wrong_settings_are_refused),
    };

    return RUN_WITH_FILES(tests);
}
