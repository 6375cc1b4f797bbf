/* Run time follows the device. The examples are worked out by hand from the law. */
#include <math.h>

#include "sim/tests/playing.h"

#define SHARED(method, replicas)                                                                   \
    "plugin_config: {sharing: {" method                                                            \
    ": {resources: [{name: nvidia.com/gpu, replicas: " #replicas "}]}}}"
#define ONE_GPU(more) "cluster: [{name: n, " H100 ", gpus: 1, " more "}]\n"
#define SLICED ONE_GPU(SHARED("timeSlicing", 4))
#define PODS "workload:\n- pods:\n"
#define POD(name, rest) "  - {name: " name ", requests: {gpu: 1}, " rest "}\n"

static void pods_that_take_turns_slow_each_other_as_they_come_and_go(void **state)
{
    /* From 10 on both run at 0.45. "b" needs 100 s of that, in which "a" does 45 of its last 90. */
    g_autoptr(Played) played =
        play(SLICED PODS POD("a", "duration: 100") POD("b", "at: 10, duration: 45"), "first-fit");
    const struct completion_figures *completion = &played->run->completion;

    (void)state;
    assert_logged(played, "b", "start end", "10 110");
    assert_logged(played, "a", "end", "155");
    assert_near(completion->mean_s, 127.5, 1e-9);
    assert_near(completion->p50_s, 100, 0);
    assert_near(completion->max_s, 155, 0);
    assert_near(completion->slowdown_mean, (1.55 + 100.0 / 45) / 2, 1e-9);
    assert_near(completion->slowdown_p95, 100.0 / 45, 1e-9);
}

static void only_the_time_for_which_pods_are_busy_counts(void **state)
{
    g_autoptr(Played) fits =
        play(SLICED PODS POD("a", "duration: 90, busy: 0.25, replicas: 4"), "first-fit");
    g_autoptr(Played) over = play(
        SLICED PODS POD("a", "duration: 90, busy: 0.5, demand: 0.1, replicas: 3"), "first-fit");
    g_autoptr(Played) off =
        play(SLICED "speed: false\n" PODS POD("a", "duration: 90, replicas: 4"), "first-fit");

    (void)state;
    assert_logged(fits, "a-3", "end", "90");
    assert_logged(over, "a-2", "end", "150");
    assert_logged(off, "a-3", "end", "90");
}

static void a_pod_with_two_replicas_of_one_device_is_alone_on_it(void **state)
{
    g_autoptr(Played) played =
        play(SLICED PODS "  - {name: a, duration: 90, requests: {gpu: 3}}", "first-fit");

    (void)state;
    assert_logged(played, "a", "end", "90");
}

static void pods_side_by_side_share_the_compute_by_their_demands(void **state)
{
    g_autoptr(Played) mps =
        play(ONE_GPU(SHARED("mps", 4))
                 PODS POD("a", "duration: 100, demand: 0.8, busy: 0.5, replicas: 4"),
             "first-fit");
    g_autoptr(Played) plain =
        play(ONE_GPU("") PODS "  - {name: a, duration: 100, replicas: 2, requests: {gpu: 0.5}}",
             "first-fit");
    g_autoptr(Played) greedy =
        play(ONE_GPU("") PODS
             "  - {name: a, duration: 100, replicas: 2, demand: 0.75, requests: {gpu: 0.5}}",
             "first-fit");

    (void)state;
    assert_logged(mps, "a-0", "end", "160");
    assert_logged(plain, "a-0", "end", "100");
    assert_logged(greedy, "a-0", "end", "150");
}

static void an_instance_is_as_fast_as_its_share_of_the_demand(void **state)
{
    g_autoptr(Played) asked =
        play(ONE_GPU("mig: dynamic") PODS
             "  - {name: plain, duration: 100, requests: {1g.10gb: 1}}\n"
             "  - {name: greedy, duration: 300, demand: 1, requests: {3g.40gb: 1}}\n",
             "first-fit");
    g_autoptr(Played) single =
        play(ONE_GPU("mig: {1g.10gb: 7}, plugin_config: {flags: {migStrategy: single}}")
                 PODS POD("a", "duration: 100"),
             "first-fit");

    (void)state;
    assert_logged(asked, "plain", "end", "100");
    assert_logged(asked, "greedy", "end", "700");
    assert_logged(single, "a", "end", "525");
}

#define FAST_AND_SLOW                                                                              \
    "cluster:\n- {name: fast, " H100 ", gpus: 1}\n"                                                \
    "- {name: slow, gpu: A100-SXM4-80GB, gpus: 1, speed: 0.5}\n"

static void a_gang_runs_at_the_speed_of_its_slowest_device(void **state)
{
    g_autoptr(Played) apart =
        play(FAST_AND_SLOW PODS POD("a", "duration: 100, replicas: 2"), "first-fit");
    g_autoptr(Played) together =
        play(FAST_AND_SLOW PODS POD("slow", "duration: 50, gang: g, node: slow-0")
                 POD("fast", "duration: 100, gang: g") "  - {name: cpu, duration: 100, gang: g}\n",
             "first-fit");

    (void)state;
    assert_logged(apart, "a-0", "end", "100");
    assert_logged(apart, "a-1", "end", "200");
    assert_logged(together, "slow", "end", "100");
    assert_logged(together, "fast", "end", "150");
    assert_logged(together, "cpu", "end", "150");
}

static void a_deadline_stays_where_it_is_while_the_end_moves(void **state)
{
    g_autoptr(Played) over = play(SLICED PODS POD("a", "duration: 100, active_deadline: 150")
                                      POD("b", "at: 10, duration: 1000"),
                                  "first-fit");
    g_autoptr(Played) within = play(SLICED PODS POD("a", "duration: 100, active_deadline: 160")
                                        POD("b", "at: 10, duration: 45"),
                                    "first-fit");

    (void)state;
    assert_logged(over, "a", "end state", "150 deadline-exceeded");
    assert_logged(within, "a", "end state", "155 finished");
}

#define PREEMPTED(controller)                                                                      \
    FAST_AND_SLOW PODS POD("stays", "duration: 60, priority: 1, node: fast-0")                     \
        POD("a", "duration: 100, recreated_by: " controller)                                       \
            POD("urgent", "at: 40, duration: 500, priority: 1")

static void a_preempted_pod_keeps_the_work_that_it_did_and_not_the_time(void **state)
{
    g_autoptr(Played) service = play(PREEMPTED("deployment"), "first-fit");
    g_autoptr(Played) job = play(PREEMPTED("job"), "first-fit");

    (void)state;
    assert_logged(service, "a", "end node", "140 fast-0");
    assert_near(service->run->completion.slowdown_mean, (1 + 1.2 + 2) / 3, 1e-9);
    assert_logged(job, "a", "end node", "160 fast-0");
    assert_near(job->run->completion.slowdown_mean, (1 + 1 + 2) / 3.0, 1e-9);
}

static void backfill_counts_on_a_pods_time_on_the_slowest_device_that_it_could_get(void **state)
{
    g_autoptr(Played) played =
        play("queue: backfill\ncluster: [{gpu: A100-SXM4-80GB, gpus: 3, speed: 0.5}]\n"
             "workload:\n- measured_on: H100-SXM5-80GB\n  pods:\n" POD(
                 "a", "duration: 50") "  - {name: head, at: 1, duration: 10, requests: {gpu: "
                                      "3}}\n" POD("long", "at: 2, duration: 60")
                                          POD("short", "at: 3, duration: 45"),
             "first-fit");

    (void)state;
    assert_logged(played, "short", "start end", "3 93");
    assert_logged(played, "head", "start", "100");
}

static void backfill_lets_no_pod_slow_those_that_a_reservation_waits_for(void **state)
{
    g_autoptr(Played) played =
        play("queue: backfill\n" SLICED PODS POD(
                 "a", "duration: 100") "  - {name: head, at: 1, duration: 10, requests: {gpu: "
                                       "4}}\n" POD("short", "at: 2, duration: 9"),
             "kube-default");

    (void)state;
    assert_logged(played, "head", "start", "100");
}

static struct played *play_load(double load)
{
    g_autofree char *text = g_strdup_printf(
        ONE_GPU(SHARED("timeSlicing",
                       2000)) "workload: [{generate: {count: 3000, arrivals: {poisson: %g}, "
                              "duration: {exponential: 100}, mix: [{requests: {gpu: 1}}]}}]",
        load / 100);

    return play(text, "first-fit");
}

static void an_overloaded_gpu_has_a_growing_backlog_although_nobody_waits(void **state)
{
    g_autoptr(Played) light = play_load(0.5);
    g_autoptr(Played) heavy = play_load(1.2);
    /* A birth-death chain that is served at 1 with one pod and at 0.9 with more, by Little's law.
     */
    double ratio = 0.5 / 0.9;
    double mean_pods = 0.5 / pow(1 - ratio, 2) / (1 + 0.5 / (1 - ratio));

    (void)state;
    assert_near(light->run->completion.mean_s, mean_pods / 0.005, 25);
    assert_false(light->run->queue.growing);
    assert_int_equal(heavy->run->pods.waited, 0);
    assert_true(heavy->run->queue.growing);
    assert_near(heavy->run->queue.load, 1.2 / 0.9, 0.1);
    assert_non_null(strstr(heavy->warnings, "overloaded"));
}

static void a_policy_that_packs_replicas_is_slow_on_a_cluster_that_is_not_overloaded(void **state)
{
    g_autoptr(Played) played = play(
        "cluster: [{count: 4, " H100 ", gpus: 1, " SHARED(
            "timeSlicing", 2000) "}]\n"
                                 "workload: [{generate: {count: 2000, arrivals: {poisson: 0.012}, "
                                 "duration: {exponential: 100}, mix: [{requests: {gpu: 1}}]}}]",
        "first-fit");

    (void)state;
    assert_false(played->run->queue.growing);
    assert_non_null(strstr(played->warnings, "times as long as they would alone"));
    assert_null(strstr(played->warnings, "low load"));
}

#define TWIN_PODS 40
#define TWIN_GPUS 2

struct twin_pod {
    double start_s;
    double left_s;
    double busy;
    int gpu;
    int gang; /* Or -1. */
    double end_s;
};

static bool runs(const struct twin_pod *pod, double now_s)
{
    return pod->start_s <= now_s && pod->end_s < 0;
}

static double twin_rate(const struct twin_pod *pods, int own, double now_s)
{
    double rate = 1;

    for (int member = 0; member < TWIN_PODS; member++) {
        double busy = 0;

        if (member != own && (pods[own].gang < 0 || pods[member].gang != pods[own].gang))
            continue;
        for (int i = 0; runs(&pods[member], now_s) && i < TWIN_PODS; i++)
            busy += runs(&pods[i], now_s) && pods[i].gpu == pods[member].gpu ? pods[i].busy : 0;
        rate = fmin(rate, busy > 1 ? 0.9 / busy : 1);
    }
    return rate;
}

/* Works out every rate anew at each start and end. */
static void play_twin(struct twin_pod *pods)
{
    for (double now_s = 0; isfinite(now_s);) {
        double rates[TWIN_PODS];
        double next_s = INFINITY;

        for (int i = 0; i < TWIN_PODS; i++) {
            rates[i] = runs(&pods[i], now_s) ? twin_rate(pods, i, now_s) : 0;
            if (rates[i] > 0 || pods[i].start_s > now_s)
                next_s = fmin(next_s,
                              rates[i] > 0 ? now_s + pods[i].left_s / rates[i] : pods[i].start_s);
        }
        for (int i = 0; i < TWIN_PODS; i++)
            if (rates[i] > 0 && (pods[i].left_s -= rates[i] * (next_s - now_s)) < 1e-9)
                pods[i].end_s = next_s;
        now_s = next_s;
    }
}

static void ends_agree_with_a_twin_that_works_out_every_rate_at_every_step(void **state)
{
    (void)state;
    for (guint32 seed = 1; seed <= 30; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new("cluster: [{name: n, count: " G_STRINGIFY(
            TWIN_GPUS) ", " H100 ", gpus: 1, " SHARED("timeSlicing", 64) "}]\n" PODS);
        struct twin_pod pods[TWIN_PODS];

        for (int i = 0; i < TWIN_PODS; i++) {
            int gang = i / 2 % 3 ? -1 : i / 2;

            pods[i] = (struct twin_pod){i - i % 2,
                                        g_rand_int_range(random, 1, 12),
                                        g_rand_int_range(random, 0, 5) / 4.0,
                                        g_rand_int_range(random, 0, TWIN_GPUS),
                                        gang,
                                        -1};
            g_string_append_printf(text, POD("p%d", "at: %g, duration: %g, busy: %g, node: n-%d%s"),
                                   i, pods[i].start_s, pods[i].left_s, pods[i].busy, pods[i].gpu,
                                   gang < 0 ? "" : FORMATTED(", gang: g%d", gang));
        }

        g_autoptr(Played) played = play(text->str, "first-fit");

        play_twin(pods);
        for (int i = 0; i < TWIN_PODS; i++)
            assert_near(g_ascii_strtod(logged(played, FORMATTED("p%d", i), "end"), NULL),
                        pods[i].end_s, 0.02);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pods_that_take_turns_slow_each_other_as_they_come_and_go),
        cmocka_unit_test(only_the_time_for_which_pods_are_busy_counts),
        cmocka_unit_test(a_pod_with_two_replicas_of_one_device_is_alone_on_it),
        cmocka_unit_test(pods_side_by_side_share_the_compute_by_their_demands),
        cmocka_unit_test(an_instance_is_as_fast_as_its_share_of_the_demand),
        cmocka_unit_test(a_gang_runs_at_the_speed_of_its_slowest_device),
        cmocka_unit_test(a_deadline_stays_where_it_is_while_the_end_moves),
        cmocka_unit_test(a_preempted_pod_keeps_the_work_that_it_did_and_not_the_time),
        cmocka_unit_test(backfill_counts_on_a_pods_time_on_the_slowest_device_that_it_could_get),
        cmocka_unit_test(backfill_lets_no_pod_slow_those_that_a_reservation_waits_for),
        cmocka_unit_test(an_overloaded_gpu_has_a_growing_backlog_although_nobody_waits),
        cmocka_unit_test(a_policy_that_packs_replicas_is_slow_on_a_cluster_that_is_not_overloaded),
        cmocka_unit_test(ends_agree_with_a_twin_that_works_out_every_rate_at_every_step),
    };

    return RUN_WITH_FILES(tests);
}
