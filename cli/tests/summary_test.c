/* Seeds: intervals, paired differences, the warm-up, resampling and growth. */
#include <math.h>

#include "cli/tests/running.h"

#define STUDENT_4 2.7764451052 /* The 97.5th percentile with four degrees of freedom. */

static const char busy[] =
    "cluster: [{name: h100, count: 2, gpu: H100-SXM5-80GB, gpus: 4, mig: dynamic}]\n"
    "workload: [{generate: {count: 2000, arrivals: {poisson: 0.2}, duration: {exponential: 80}, "
    "mix: [{weight: 3, requests: {1g.10gb: 1}}, {requests: {gpu: 1}}]}}]\n"
    "policies: [best-fit, random, replica-aware]\n";

static void assert_interval(yajl_val stated, const double values[5])
{
    double mean = 0;
    double variance = 0;

    for (size_t i = 0; i < 5; i++)
        mean += values[i] / 5;
    for (size_t i = 0; i < 5; i++)
        variance += pow(values[i] - mean, 2) / 4;
    assert_true(variance > 0);
    assert_near(json_number(stated, "mean"), mean, 1e-9);
    assert_near(json_number(stated, "ci95 0"), mean - STUDENT_4 * sqrt(variance / 5), 1e-6);
    assert_near(json_number(stated, "ci95 1"), mean + STUDENT_4 * sqrt(variance / 5), 1e-6);
}

static void intervals_are_students_and_differences_are_paired(void **state)
{
    g_autoptr(Json) result = MIGSIM_JSON("run", write_file("s.yaml", busy), "--seeds", "5");
    double own[5];
    double differences[5];

    (void)state;
    for (size_t seed = 0; seed < 5; seed++) {
        own[seed] = json_number(json_item(result, "runs", 3 * seed + 1), "pending_seconds p95");
        differences[seed] =
            own[seed] - json_number(json_item(result, "runs", 3 * seed), "pending_seconds p95");
    }
    assert_interval(json_at(result, "summary 1 pending_seconds p95"), own);
    assert_interval(json_at(result, "summary 1 pending_seconds p95 difference"), differences);
    assert_string_equal(json_string(result, "summary 1 pending_seconds p95 difference verdict"),
                        "worse");
    /* Without time-slicing, replica-aware is best-fit. */
    assert_string_equal(json_string(result, "summary 2 pending_seconds p95 difference verdict"),
                        "no clear difference");
    assert_migsim(0, "no clear difference", "run", "s.yaml", "--seeds", "5");
}

static void intervals_cover_the_mean_wait_of_queueing_theory(void **state)
{
    unsigned covered = 0;

    (void)state;
    /* M/M/1 at half load waits as long as it serves. */
    write_file("s.yaml", "cluster: [{gpu: H100-SXM5-80GB}]\npolicies: [first-fit]\nwarmup: 1000\n"
                         "workload: [{generate: {count: 2000, arrivals: {poisson: 0.05}, duration: "
                         "{exponential: 10}, mix: [{requests: {gpu: 1}}]}}]\n");
    for (unsigned round = 0; round < 20; round++) {
        g_autofree char *seed = g_strdup_printf("%u", 1 + 5 * round);
        g_autoptr(Json) result = MIGSIM_JSON("run", "s.yaml", "--seeds", "5", "--seed", seed);

        covered += json_number(result, "summary 0 pending_seconds mean ci95 0") < 10 &&
                   json_number(result, "summary 0 pending_seconds mean ci95 1") > 10;
    }
    assert_true(covered >= 16); /* Fewer has a chance of 0.3%. */
}

static void the_warm_up_holds_gpus_but_is_not_counted(void **state)
{
    g_autoptr(Json) result = MIGSIM_JSON(
        "run", write_file("s.yaml", "cluster: [{gpu: H100-SXM5-80GB}]\npolicies: "
                                    "[first-fit]\nwarmup: 150\nworkload: [{pods: ["
                                    "{name: a, replicas: 2, duration: 100, requests: {gpu: 1}}, "
                                    "{name: b, at: 160, duration: 10, requests: {gpu: 1}},"
                                    "{name: c, at: 250, duration: 10, requests: {gpu: 1}}]}]\n"));

    (void)state;
    assert_near(json_number(result, "runs 0 pods submitted"), 2, 0);
    assert_near(json_number(result, "runs 0 pending_seconds total"), 40, 0);
    assert_near(json_number(result, "runs 0 pending_by_cause capacity"), 40, 0);
    assert_near(json_number(result, "runs 0 gpu allocation"), 0.6,
                1e-12); /* From 150 to 210, of 250. */
    assert_migsim(2, "the last pod arrives at", "run", "s.yaml", "--set", "warmup=1h");
}

static void seeds_draw_whole_days_of_a_trace(void **state)
{
    GString *trace = g_string_new("arrival,duration,resource\n");
    bool seen[4] = {false};

    (void)state;
    /* Days of 1, 10 and 100 pods, so a sum's digits tell how often each was drawn; and a last pod.
     */
    for (unsigned day = 0, pods = 1; day < 3; day++, pods *= 10)
        for (unsigned i = 0; i < pods; i++)
            g_string_append_printf(trace, "%u,5,gpu\n", 86400 * day + 60 + i);
    g_string_append(trace, "259300,5,\n");
    write_file("t.csv", trace->str);
    g_string_free(trace, true);
    write_file(
        "s.yaml",
        "cluster: [{gpu: H100-SXM5-80GB}]\npolicies: [first-fit]\nworkload: [{file: t.csv}]\n");
    assert_migsim(0, "--set resample=days", "run", "s.yaml", "--seeds", "2");

    g_autoptr(Json) result =
        MIGSIM_JSON("run", "s.yaml", "--seeds", "40", "--set", "resample=days");

    for (size_t seed = 0; seed < 40; seed++) {
        unsigned pods =
            (unsigned)json_number(json_item(result, "runs", seed), "pods submitted") - 1;

        assert_int_equal(pods / 100 + pods / 10 % 10 + pods % 10, 3);
        seen[pods / 100] = true;
    }
    assert_true(seen[0] && seen[1] && seen[2]);
}

static void growth_repeats_pods_at_their_own_times(void **state)
{
    g_autoptr(Json) result = MIGSIM_JSON(
        "run",
        write_file(
            "s.yaml",
            "cluster: [{gpu: H100-SXM5-80GB, gpus: 4}]\npolicies: [first-fit]\ngrowth: 1.5\n"
            "workload: [{pods: [{name: a, replicas: 4, duration: 100, requests: {gpu: 1}}]}]\n"));

    (void)state;
    assert_near(json_number(result, "runs 0 pods started"), 6, 0);
    assert_near(json_number(result, "runs 0 pending_seconds total"), 200, 0);
}

static void growth_is_fair_to_short_and_long_pods_that_alternate(void **state)
{
    g_autoptr(GString) trace = g_string_new("arrival,duration,resource\n");

    (void)state;
    for (int hour = 0; hour < 10; hour++)
        g_string_append_printf(trace, "%dh,1,gpu\n%dh10m,100,gpu\n", hour, hour);
    write_file("t.csv", trace->str);
    write_file("s.yaml", "cluster: [{gpu: T4}]\nworkload: [{file: t.csv}]\n");

    g_autoptr(Json) more = MIGSIM_JSON("run", "s.yaml", "--set", "growth=1.5");
    g_autoptr(Json) less = MIGSIM_JSON("run", "s.yaml", "--set", "growth=0.5");

    assert_near(json_number(more, "runs 0 workload run_seconds"), 1.5 * 1010, 0);
    assert_near(json_number(less, "runs 0 workload run_seconds"), 0.5 * 1010, 0);
}

static void like_days_give_the_same_week_however_they_are_drawn(void **state)
{
    g_autoptr(GString) trace = g_string_new("arrival,duration,resource\n");

    (void)state;
    for (int day = 1; day <= 7; day++)
        g_string_append_printf(trace, "2026-03-0%d 02:00,1h,gpu\n", day);
    write_file("t.csv", trace->str);
    write_file("s.yaml", "cluster: [{gpu: T4}]\nworkload: [{file: t.csv}]\nresample: days\n"
                         "expect: [pods.started == 7, pods.waited == 0]\n");
    assert_migsim(0, "Passed", "check", "s.yaml", "--seeds", "10");
}

static void a_policy_that_strands_pods_is_not_called_better(void **state)
{
    /* Only best-fit gives out both replicas of the one GPU. Under replica-aware that pod waits for
     * ever, with 0 s so far. */
    (void)state;
    write_file("s.yaml",
               "cluster: [{gpu: T4, plugin_config: {sharing: {timeSlicing: {resources: [{name: "
               "nvidia.com/gpu, replicas: 2}]}}}}]\n"
               "policies: [best-fit, replica-aware]\n"
               "workload: [{pods: [{name: a, replicas: 2, duration: 100, requests: {gpu: 2}}]}]\n");

    g_autoptr(Json) result = MIGSIM_JSON("run", "s.yaml", "--seeds", "2");

    assert_near(json_number(result, "summary 1 pending_seconds mean difference mean"), -50, 0);
    assert_migsim(0, "not comparable", "run", "s.yaml", "--seeds", "2");
}

static void assert_compared(struct outcome *outcome, size_t policy, const char *reference)
{
    g_autoptr(Json) result = json_of(outcome);

    assert_string_equal(json_string(json_item(result, "summary", policy), "compared_with"),
                        reference);
}

static void policies_are_compared_with_what_people_run(void **state)
{
    (void)state;
    write_file("s.yaml", "cluster: [{gpu: T4}]\nworkload: [{pods: [{name: a, duration: 1}]}]\n");
#define WITH(policies) MIGSIM("run", "s.yaml", "--seeds", "2", "--json", "--set", policies)
    assert_compared(WITH("policies=null"), 0, "kube-default");
    assert_compared(WITH("policies=[best-fit, kube-default]"), 1, "best-fit");
    assert_compared(WITH("policies=[random, best-fit, kube-default]"), 1, "kube-default");
    assert_compared(WITH("policies=[random, best-fit, first-fit]"), 2, "best-fit");
    assert_migsim(0, "against kube-default", "run", "s.yaml", "--seeds", "2");
    assert_migsim(0, "Under kube-default, the target takes 1", "plan", "s.yaml", "--set",
                  "expect=[pods.waited == 0]");
}

static void pods_that_ran_before_a_trace_began_are_not_drawn_again(void **state)
{
    (void)state;
    write_file("t.csv", "arrival,duration,resource\n2026-02-28 23:00,2h,1g.6gb\n2026-03-01 "
                        "12:00,1,gpu\n2026-03-02 12:00,1,gpu\n2026-03-03 23:00,1,gpu\n");
    write_file("s.yaml", "cluster: [{gpu: A30-24GB, mig: dynamic}]\nworkload: [{file: t.csv, from: "
                         "2026-03-01}]\nresample: days\n"
                         "expect: [pods.submitted == 4]\n");
    assert_migsim(0, "Passed", "check", "s.yaml", "--seeds", "10");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_are_students_and_differences_are_paired),
        cmocka_unit_test(intervals_cover_the_mean_wait_of_queueing_theory),
        cmocka_unit_test(policies_are_compared_with_what_people_run),
        cmocka_unit_test(the_warm_up_holds_gpus_but_is_not_counted),
        cmocka_unit_test(seeds_draw_whole_days_of_a_trace),
        cmocka_unit_test(growth_repeats_pods_at_their_own_times),
        cmocka_unit_test(growth_is_fair_to_short_and_long_pods_that_alternate),
        cmocka_unit_test(like_days_give_the_same_week_however_they_are_drawn),
        cmocka_unit_test(a_policy_that_strands_pods_is_not_called_better),
        cmocka_unit_test(pods_that_ran_before_a_trace_began_are_not_drawn_again),
    };

    return RUN_WITH_FILES(tests);
}
