/* The window of the GPU averages, and the strays that it leaves out. */
#include "sim/tests/playing.h"
#include "traces/workload/workload.h"

#define DAY 86400
#define CLUSTER "cluster: [{" H100 ", gpus: 4}]\nworkload: [{file: t.csv}]\n"

/* From day 100 on, `count` pods that hold three of the four GPUs one after the other. */
static void write_trace(int count, int apart, const char *more_rows)
{
    g_autoptr(GString) text = g_string_new("arrival,duration,resource,count\n");

    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%d,600,gpu,3\n", 100 * DAY + apart * i);
    write_file("t.csv", g_string_append(text, more_rows)->str);
}

static void strays_at_either_end_change_no_average(void **state)
{
    (void)state;
    for (const int *count = (const int[]){16, 200, 5000, 0}; *count; count++) {
        for (const char *const *rows = KEYS("400d,1,gpu,1", "0,1,gpu,1", "0,1,gpu,1\n400d,,gpu,1",
                                            "300d,1,gpu,1\n400d,1,gpu,1");
             *rows; rows++) {
            write_trace(*count, 600, *rows);

            g_autoptr(Played) played = play(CLUSTER, "best-fit");

            assert_near(played->run->gpu.allocation, 0.75, 0);
            assert_int_equal(played->run->window_ms[0], INT64_C(1000) * 100 * DAY);
            assert_contains(played->warnings, "far from all others");
        }
    }
}

static void a_burst_is_averaged_until_it_has_drained(void **state)
{
    write_trace(20, 0, "400d,1,gpu,1");

    g_autoptr(Played) played = play(CLUSTER, "best-fit");

    (void)state;
    assert_near(played->run->gpu.allocation, 0.75, 0);
    assert_int_equal(played->run->window_ms[1], INT64_C(1000) * (100 * DAY + 20 * 600));
}

static void a_lasting_service_or_a_whole_gang_hides_no_stray(void **state)
{
    g_autoptr(GString) gang = g_string_new(NULL);

    (void)state;
    for (int i = 0; i < 20; i++)
        g_string_append(gang, "400d,1,gpu,0.1\n");
    for (const char *const *rows = KEYS("100d,,gpu,1\n400d,1,gpu,1", "0,,gpu,1", gang->str); *rows;
         rows++) {
        write_trace(200, 600, *rows);

        g_autoptr(Played) played = play(CLUSTER, "best-fit");

        assert_near(played->run->gpu.allocation, *rows == gang->str ? 0.75 : 1, 0);
    }
}

static void a_late_pod_is_no_stray_while_the_others_go_on_running(void **state)
{
    g_autoptr(Played) played = play(
        "cluster: [{" H100
        ", gpus: 8}]\nworkload: [{pods: [{name: a, replicas: 4, requests: {gpu: 1}}, {name: b, at: "
        "1h, duration: 30d, replicas: 4, requests: {gpu: 1}}, {name: c, at: 20d}]}]",
        "best-fit");

    (void)state;
    assert_int_equal(played->run->window_ms[1], INT64_C(1000) * 20 * DAY);
}

static void strays_hide_no_growing_queue_and_no_warm_up_that_is_too_long(void **state)
{
    (void)state;
    for (const char *const *rows = KEYS("0,1,gpu,1", "400d,1,gpu,1"); *rows; rows++) {
        write_trace(40, 300, *rows); /* Twice as much as can run. */

        g_autoptr(Played) played = play(CLUSTER, "best-fit");

        assert_true(played->run->queue.growing);
    }

    g_autoptr(Scenario) scenario =
        scenario_load(write_file("s.yaml", CLUSTER "warmup: 200d"), NULL, NULL);
    g_autoptr(GArray) pods = workload_pods(scenario->workload, 1, NULL);
    g_autoptr(GError) error = NULL;
    struct run_result result;

    assert_false(
        replay_run(&(struct replay){scenario, pods, .policy = (void *)scenario->policies->data},
                   &result, &error));
    assert_contains(error->message, "the last pod that is no stray");
}

static void random_arrivals_have_no_strays(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        g_autoptr(Played) played = play_seed(
            "cluster: [{" H100 ", gpus: 8}]\nworkload: [{generate: {count: 60, arrivals: {poisson: "
            "0.00001}, duration: 1h, mix: [{requests: {gpu: 1}}]}}]",
            "first-fit", seed);

        assert_int_equal(played->run->strays.early + played->run->strays.late, 0);
    }
}

static void a_history_that_many_survivors_stretch_needs_its_start(void **state)
{
    g_autoptr(GString) text = g_string_new("JobID|Submit|Start|End|AllocTRES\n");

    (void)state;
    for (int job = 1; job <= 100; job++) {
        int month = job <= 18 ? 1 : 3;

        g_string_append_printf(
            text,
            "%d|2026-%02d-%02dT00:00:00|2026-%02d-%02dT00:00:00|2026-03-05T00:00:00|gres/gpu=1\n",
            job, month, job <= 18 ? job : 2, month, job <= 18 ? job : 2);
    }
    write_file("t.csv", text->str);
    assert_refused(CLUSTER, "from: 2026-03-02T00:00:00Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strays_at_either_end_change_no_average),
        cmocka_unit_test(a_burst_is_averaged_until_it_has_drained),
        cmocka_unit_test(a_lasting_service_or_a_whole_gang_hides_no_stray),
        cmocka_unit_test(a_late_pod_is_no_stray_while_the_others_go_on_running),
        cmocka_unit_test(strays_hide_no_growing_queue_and_no_warm_up_that_is_too_long),
        cmocka_unit_test(random_arrivals_have_no_strays),
        cmocka_unit_test(a_history_that_many_survivors_stretch_needs_its_start),
    };

    return RUN_WITH_FILES(tests);
}
