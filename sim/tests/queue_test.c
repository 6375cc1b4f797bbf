/* The order of events and the queues, on cases that can be worked out on paper. */
#include "sim/tests/playing.h"

#define TWO_GPUS                                                                                   \
    "preemption: false\n"                                                                          \
    "cluster: [{name: n, gpu: T4, gpus: 2}]\n"

static void the_eighth_small_pod_waits_for_one_of_seven(void **state)
{
    (void)state;
    for (size_t i = 0; i < mig_builtin_count(); i++) {
        g_autoptr(Played) played = play(
            "cluster: [{gpu: A100-SXM4-40GB, gpus: 1, mig: dynamic}]\n"
            "workload: [{pods: [{name: p, replicas: 8, duration: 100, requests: {1g.5gb: 1}}]}]",
            mig_builtin_policy(i)->name);

        assert_logged(played, "p-6", "start end state", "0 100 finished");
        assert_logged(played, "p-7", "start end state", "100 200 finished");
        assert_int_equal(played->run->end_ms, 200000);
        assert_near(played->run->pods.total_s, 100, 0);
        assert_near(played->run->pods.mean_s, 12.5, 0);
        assert_near(played->run->pods.p50_s, 0, 0);
        assert_near(played->run->pods.p95_s, 100, 0);
    }
}

#define BIG_THEN_SMALL                                                                             \
    "workload: [{pods: [{name: first, duration: 10, requests: {gpu: 1}}, {name: big, at: 1, "      \
    "duration: 10, requests: {gpu: 2}},"                                                           \
    " {name: small, at: 2, duration: 20, requests: {gpu: 1}}, {name: urgent, at: 3, duration: 1, " \
    "priority: 5, requests: {gpu: 1}}]}]\n"

static void the_kubernetes_queue_passes_over_a_pod_that_does_not_fit(void **state)
{
    g_autoptr(Played) played = play(TWO_GPUS BIG_THEN_SMALL, "first-fit");

    (void)state;
    assert_logged(played, "small", "start", "2");
    assert_logged(played, "urgent", "start", "10");
    assert_logged(played, "big", "start", "22");
}

static void the_fifo_queue_stops_at_it_but_lets_a_higher_priority_by(void **state)
{
    g_autoptr(Played) played = play(TWO_GPUS BIG_THEN_SMALL "queue: fifo", "first-fit");
    g_autoptr(Played) cut_short =
        play(TWO_GPUS BIG_THEN_SMALL "queue: fifo\nuntil: 5", "first-fit");

    (void)state;
    assert_logged(played, "urgent", "start", "3");
    assert_logged(played, "big", "start", "10");
    assert_logged(played, "small", "start", "20");
    assert_contains(logged(cut_short, "small", "reason"), "fifo");
}

/* Four small pods end at 16, 17, 18 and 19 s, and each time `old` fails again. After that fifth
 * failure it backs off until the second 29 is over. `new` has failed once, and is due after 20. */
static struct played *play_back_off(const char *free_at, const char *priority, const char *keys)
{
    g_autoptr(GString) text = g_string_new(keys);

    g_string_append_printf(text,
                           "cluster: [{gpu: T4}]\nworkload:\n- pods:\n"
                           "  - {name: first, duration: %s, priority: 9, requests: {gpu: 1}}\n"
                           "  - {name: old, at: 1, duration: 5, priority: %s, requests: {gpu: 1}}\n"
                           "  - {name: new, at: 19.5, duration: 5, requests: {gpu: 1}}\n",
                           free_at, priority);
    for (int end = 16; end <= 19; end++)
        g_string_append_printf(text, "  - {name: small-%d, duration: %d}\n", end, end);
    return play(text->str, "first-fit");
}

#define BACK_OFF "queue: kube-scheduler\n"

static void a_pod_that_has_often_failed_backs_off_behind_a_newer_one(void **state)
{
    g_autoptr(Played) plain = play_back_off("20", "0", "");
    g_autoptr(Played) soon = play_back_off("20", "0", BACK_OFF);
    g_autoptr(Played) last_moment = play_back_off("29.999", "0", BACK_OFF);
    g_autoptr(Played) over = play_back_off("30", "0", BACK_OFF);

    (void)state;
    assert_logged(plain, "old", "start", "20");
    assert_logged(soon, "new", "start", "20"); /* An idle scheduler does not wait out a back-off. */
    assert_logged(soon, "old", "start", "25");
    assert_logged(last_moment, "new", "start", "29.999");
    assert_logged(over, "old", "start", "30");
}

static void back_off_comes_before_priority_until_the_pod_preempts(void **state)
{
    g_autoptr(Played) waits = play_back_off("20", "5", BACK_OFF "preemption: false\n");
    g_autoptr(Played) preempts = play_back_off("20", "5", BACK_OFF);

    (void)state;
    assert_logged(waits, "old", "start", "25");
    assert_logged(preempts, "new", "start end state", "20 20 preempted");
    assert_logged(preempts, "old", "start", "20");
}

/* With nothing to wake them, `a` is tried again at 330 s and 660 s, and `b` at 510 s. */
static void a_pod_that_is_retried_after_five_minutes_goes_to_the_back(void **state)
{
    const char *const *cases = KEYS("330", "a", "331", "b", "600", "a", "700", "b");

    (void)state;
    for (; *cases; cases += 2) {
        g_autofree char *text = g_strdup_printf(
            BACK_OFF "cluster: [{gpu: T4}]\nworkload: [{pods: [{duration: %s, requests: {gpu: 1}}, "
                     "{name: a, at: 10, duration: 1, requests: {gpu: 1}}, "
                     "{name: b, at: 200, duration: 1, requests: {gpu: 1}}]}]",
            cases[0]);
        g_autoptr(Played) played = play(text, "first-fit");

        assert_logged(played, cases[1], "start", cases[0]);
    }
}

static void another_back_off_is_refused(void **state)
{
    (void)state;
    assert_refused(BACK_OFF "cluster: [{gpu: T4}]\nworkload: [{pods: [{duration: 1}]}]\n"
                            "scheduler_config: {kind: KubeSchedulerConfiguration, "
                            "podInitialBackoffSeconds: 1, podMaxBackoffSeconds: 60}",
                   "podMaxBackoffSeconds other than 10");
}

static void one_instant_has_finishes_then_waiting_pods_then_arrivals(void **state)
{
    g_autoptr(Played) played =
        play(TWO_GPUS "workload: [{pods: [{name: a, replicas: 2, duration: 10, requests: {gpu: 1}},"
                      " {name: waits, at: 1, duration: 5, requests: {gpu: 2}}, {name: younger, at: "
                      "2, duration: 5, requests: {gpu: 1}},"
                      " {name: arrives, at: 10, priority: 9, duration: 5, requests: {gpu: 2}}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "waits", "start", "10");
    assert_logged(played, "arrives", "start", "15");
    assert_logged(played, "younger", "start", "20");
}

static void zero_is_a_duration_and_none_runs_to_the_end(void **state)
{
    g_autoptr(Played) played =
        play(TWO_GPUS "workload: [{pods: [{name: zero, at: 5, duration: 0, requests: {gpu: 2}}, "
                      "{name: stays, at: 5, requests: {gpu: 1}},"
                      " {name: stuck, at: 6, duration: 0, requests: {gpu: 2}}, {name: last, at: 7, "
                      "duration: 3}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "zero", "start end state devices", "5 5 finished 0 1");
    assert_logged(played, "stays", "start end state devices", "5 - running 0");
    assert_logged(played, "stuck", "start end state node", "- - pending -");
    assert_near(played->run->pods.max_s, 4, 0);
    assert_true(played->run->waits_for_ever);
    assert_contains(played->warnings, "1 pod would wait for ever");
}

static void until_ends_the_run_and_counts_waits_so_far(void **state)
{
    g_autoptr(Played) played =
        play(TWO_GPUS "until: 25\nworkload: [{pods: [{name: p, replicas: 4, duration: 10, "
                      "requests: {gpu: 2}}, {name: late, at: 26}]}]",
             "first-fit");

    (void)state;
    assert_logged(played, "p-2", "start end state", "20 - running");
    assert_int_equal(played->run->pods.submitted, 4);
    assert_int_equal(played->run->pods.still_pending, 1);
    assert_near(played->run->pods.total_s, 0 + 10 + 20 + 25, 0);
    assert_int_equal(played->run->window_ms[1], 25000);
    assert_lacks(played->warnings, "for ever");
}

static void a_pod_that_can_never_fit_holds_up_nobody(void **state)
{
    g_autoptr(Played) played =
        play(TWO_GPUS
             "queue: fifo\nworkload: [{pods: [{name: huge, requests: {gpu: 3}}, {name: mig, "
             "requests: {1g.10gb: 1}},"
             " {name: lost, node: n-9}, {name: fine, at: 1, duration: 9, requests: {gpu: 2}}]}]",
             "best-fit");

    (void)state;
    assert_logged(played, "huge", "state", "never-fit");
    assert_contains(logged(played, "lost", "reason"), "there is no node");
    assert_logged(played, "fine", "start", "1");
    assert_int_equal(played->run->pods.never_fit, 3);
    assert_near(played->run->pods.total_s, 0, 0);
    assert_contains(played->warnings, "3 pods can never fit");
}

static void a_repeated_inline_name_is_rejected(void **state)
{
    g_autoptr(Played) played = play(
        TWO_GPUS "workload: [{pods: [{name: p-1, at: 50}, {name: p, replicas: 2, duration: 1}]}]",
        "first-fit");

    (void)state;
    assert_int_equal(played->run->pods.rejected, 1);
    assert_contains(played->log->str, "p-1,50,,,rejected,,,,\"AlreadyExists");
}

/* The M/M/c queue: the chance of waiting is Erlang's C, and a wait's mean is 1 / (c mu - lambda).
 */
static void mean_wait_on_seven_instances_is_erlang_c(void **state)
{
    const double servers = 7;
    const double service_s = 100;
    const double load = 0.05 * service_s;
    double blocking = 1;
    double sum_s = 0;

    (void)state;
    for (int n = 1; n <= servers; n++)
        blocking = load * blocking / (n + load * blocking);

    double expected_s =
        servers * blocking / (servers - load * (1 - blocking)) * service_s / (servers - load);

    for (uint64_t seed = 1; seed <= 2; seed++) {
        g_autoptr(Played) played =
            play_seed("cluster: [{" H100 ", gpus: 1, mig: {1g.10gb: 7}}]\nworkload: [{generate: "
                      "{count: 600000, arrivals: {poisson: 0.05},"
                      " duration: {exponential: 100}, mix: [{requests: {1g.10gb: 1}}]}}]",
                      seed == 1 ? "random" : "best-fit", seed);

        sum_s += played->run->pods.mean_s;
        assert_near(played->run->gpu.allocation, load / 8, 0.005);
        assert_string_equal(played->warnings, "");
    }
    assert_near(sum_s / 2, expected_s, 0.03 * expected_s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_eighth_small_pod_waits_for_one_of_seven),
        cmocka_unit_test(the_kubernetes_queue_passes_over_a_pod_that_does_not_fit),
        cmocka_unit_test(the_fifo_queue_stops_at_it_but_lets_a_higher_priority_by),
        cmocka_unit_test(a_pod_that_has_often_failed_backs_off_behind_a_newer_one),
        cmocka_unit_test(back_off_comes_before_priority_until_the_pod_preempts),
        cmocka_unit_test(a_pod_that_is_retried_after_five_minutes_goes_to_the_back),
        cmocka_unit_test(another_back_off_is_refused),
        cmocka_unit_test(one_instant_has_finishes_then_waiting_pods_then_arrivals),
        cmocka_unit_test(zero_is_a_duration_and_none_runs_to_the_end),
        cmocka_unit_test(until_ends_the_run_and_counts_waits_so_far),
        cmocka_unit_test(a_pod_that_can_never_fit_holds_up_nobody),
        cmocka_unit_test(a_repeated_inline_name_is_rejected),
        cmocka_unit_test(mean_wait_on_seven_instances_is_erlang_c),
    };

    return RUN_WITH_FILES(tests);
}
