/* Names, deadlines, time-outs and preemption, on cases that can be worked out on paper. */
#include "sim/tests/playing.h"

#define ONE_GPU "cluster: [{name: n, gpu: T4}]\n"
#define GPU "requests: {gpu: 1}"

static void a_completed_pod_holds_its_name_and_no_gpu_until_it_is_deleted(void **state)
{
    g_autoptr(Played) played =
        play(ONE_GPU "events: [{at: 30, do: delete-pod, pods: v}]\nworkload: [{pods: [{name: v, "
                     "duration: 5, " GPU "},"
                     "{name: other, at: 6, duration: 1, " GPU
                     "}, {name: v, at: 20}, {name: v, at: 30, duration: 5, " GPU
                     "}, {name: v, at: 50}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "other", "start", "6");
    assert_contains(played->log->str, "v,0,0,5,finished");
    assert_contains(played->log->str, "v,20,,,rejected,,,,\"AlreadyExists");
    assert_contains(played->log->str, "v,30,30,35,finished");
    assert_contains(played->log->str, "v,50,,,rejected");
}

static void a_pod_that_is_deleted_while_it_runs_or_waits_is_gone(void **state)
{
    g_autoptr(Played) played = play(
        ONE_GPU
        "events: [{at: 3, do: delete-pod, pods: [p-1]}, {at: 7, do: delete-pod, pods: [p-0]}]\n"
        "workload: [{pods: [{name: p, replicas: 3, " GPU "}]}]",
        "first-fit");

    (void)state;
    assert_logged(played, "p-0", "start end state", "0 7 deleted");
    assert_logged(played, "p-1", "start end state", "- 3 deleted");
    assert_logged(played, "p-2", "start", "7");
    assert_int_equal(played->run->pods.abandoned, 1);
    assert_causes(played, "capacity 10");
}

static void a_deadline_counts_from_admission_and_a_timeout_from_arrival(void **state)
{
    g_autoptr(Played) played = play(
        ONE_GPU "queue: fifo\nworkload: [{pods: [{name: a, duration: 10, active_deadline: 10, " GPU
                "},"
                "{name: b, at: 1, pending_timeout: 9, active_deadline: 5, " GPU
                "}, {name: c, at: 2, pending_timeout: 9, " GPU "}, {name: d, at: 3}]}]",
        "first-fit");

    (void)state;
    assert_logged(played, "a", "end state", "10 finished");
    assert_logged(played, "b", "start end state", "10 15 deadline-exceeded");
    assert_logged(played, "c", "start end state", "- 11 timed-out");
    assert_logged(played, "d", "start", "11");
    assert_contains(played->warnings, "1 pod ended without having started");
}

static void a_jobs_deadline_includes_the_time_pending(void **state)
{
    (void)state;
    write_file("job.yaml",
               "kind: Job\nmetadata: {name: j}\nspec: {parallelism: 3, activeDeadlineSeconds: 15, "
               "template: {spec: {restartPolicy: Never,"
               " containers: [{name: c, image: i, resources: {limits: {nvidia.com/gpu: 1}}}]}}}");

    g_autoptr(Played) played =
        play(ONE_GPU "workload: [{file: job.yaml, at: 100, duration: 10}]", "first-fit");

    assert_logged(played, "j-0", "end state", "110 finished");
    assert_logged(played, "j-1", "start end state", "110 115 deadline-exceeded");
    assert_logged(played, "j-2", "end state", "115 deadline-exceeded");
}

/* With no queue, the share of pods turned away is Erlang's B: 1/5 for two servers at a load of 1.
 */
static void a_timeout_of_zero_gives_erlangs_loss_formula(void **state)
{
    g_autoptr(Played) played = play("cluster: [{gpu: T4, gpus: 2}]\nworkload: [{pending_timeout: "
                                    "0, generate: {count: 100000, arrivals: {poisson: 0.01},"
                                    " duration: {exponential: 100}, mix: [{" GPU "}]}}]",
                                    "first-fit");

    (void)state;
    assert_near((double)played->run->pods.abandoned / 100000, 0.2, 0.005);
}

static char *busy_nodes(const char *queue)
{
    GString *text = g_string_new(queue);

    g_string_append(
        text, "cluster: [{name: n, count: 4, gpu: T4, gpus: 8}]\nuntil: 100\nworkload:\n- pods:\n");
    for (int node = 0; node < 4; node++)
        g_string_append_printf(text,
                               "  - {name: high%d, node: n-%d, replicas: 6, priority: 9, " GPU
                               "}\n  - {name: low%d, node: n-%d, replicas: 2, " GPU "}\n",
                               node, node, node, node);
    g_string_append(text, "  - {name: large, at: 10, priority: 9, requests: {gpu: 8}}\n  - {name: "
                          "small, at: 20, priority: 9, " GPU "}\n");
    return g_string_free(text, false);
}

static void a_pod_that_eviction_cannot_help_evicts_nobody_and_holds_up_only_fifo(void **state)
{
    (void)state;
    for (const char *const *queue = KEYS("", "queue: backfill\n", "queue: fifo\n"); *queue;
         queue++) {
        g_autofree char *scenario = busy_nodes(*queue);
        g_autoptr(Played) played = play(scenario, "kube-default");
        g_autoptr(Played) packed = play(scenario, "best-fit");

        assert_logged(played, "large", "state", "pending");
        assert_logged(played, "small", "start", queue[1] ? "20" : "-");
        assert_int_equal(played->run->disruption.preempted, queue[1] != NULL);
        assert_near(played->run->figures.gpu_seconds_lost_to_preemption, queue[1] ? 20 : 0, 0);
        assert_int_equal(packed->run->disruption.preempted, queue[1] != NULL);
    }
}

/* Slices 0 to 6 hold a 1g each, and the one at 2 cannot be evicted. So the 3g has to start at 4. */
static void on_dynamic_mig_only_pods_in_the_way_of_a_legal_start_are_victims(void **state)
{
    const char *scenario =
        "cluster: [{" H100 ", mig: dynamic}]\nworkload: [{pods: [{name: a, replicas: 2, requests: "
        "&small {1g.10gb: 1}},"
        "{name: b, priority: 9, requests: *small}, {name: c, replicas: 4, requests: *small},"
        "{name: 4g, at: 1, priority: 9, requests: {4g.40gb: 1}}, {name: 3g, at: 2, priority: 9, "
        "requests: {3g.40gb: 1}}]}]";
    g_autoptr(Played) played = play(scenario, "kube-default+first-fit");

    (void)state;
    assert_logged(played, "4g", "state", "pending");
    assert_logged(played, "3g", "start devices", "2 0/3g.40gb@4");
    assert_logged(played, "c-0", "state", "running");
    assert_logged(played, "c-1", "end state reason", "2 preempted preempted by 3g");
    assert_int_equal(played->run->disruption.preempted, 3);
}

static void a_waiting_pod_preempts_once_an_equal_has_finished_unless_it_never_does(void **state)
{
    (void)state;
    for (int preempts = 0; preempts < 2; preempts++) {
        g_autoptr(Played) played = play(
            phrase_printf(
                "cluster: [{gpu: T4, gpus: 2}]\nworkload: [{pods: [{priority: 5, duration: 10, " GPU
                "},"
                "{name: low, recreated_by: job, duration: 100, " GPU
                "}, {name: big, at: 1, duration: 5, priority: 5, preempts: %s, requests: {gpu: "
                "2}}]}]",
                preempts ? "true" : "false")
                .text,
            "kube-default");

        assert_logged(played, "big", "start", preempts ? "10" : "100");
        assert_logged(played, "low", "start end", preempts ? "0 115" : "0 100");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_completed_pod_holds_its_name_and_no_gpu_until_it_is_deleted),
        cmocka_unit_test(a_pod_that_is_deleted_while_it_runs_or_waits_is_gone),
        cmocka_unit_test(a_deadline_counts_from_admission_and_a_timeout_from_arrival),
        cmocka_unit_test(a_jobs_deadline_includes_the_time_pending),
        cmocka_unit_test(a_timeout_of_zero_gives_erlangs_loss_formula),
        cmocka_unit_test(a_pod_that_eviction_cannot_help_evicts_nobody_and_holds_up_only_fifo),
        cmocka_unit_test(on_dynamic_mig_only_pods_in_the_way_of_a_legal_start_are_victims),
        cmocka_unit_test(a_waiting_pod_preempts_once_an_equal_has_finished_unless_it_never_does),
    };

    return RUN_WITH_FILES(tests);
}
