/* migsim plan. */
#include "cli/tests/running.h"

/* Twenty pods of one GPU and 100 s at once. None waits with 20 GPUs, and none over 100 s with 10.
 */
static const char twenty[] =
    "cluster: [{name: g, count: 1, gpu: H100-SXM5-80GB, gpus: 4, price: 10}]\npolicies: "
    "[best-fit]\n"
    "workload: [{pods: [{name: a, replicas: 20, duration: 100, requests: {gpu: 1}}]}]\n"
    "expect: [pending_seconds.max <= 0]\nplan: {vary: g}\n";

static double planned_count(const char *text, const char *setting)
{
    g_autoptr(Json) result = MIGSIM_JSON("plan", write_file("s.yaml", text), "--set", setting);

    return json_number(result, "plan count");
}

static void the_fewest_nodes_are_found_from_either_side(void **state)
{
    (void)state;
    assert_near(planned_count(twenty, "cluster.g.count=1"), 5, 0);
    assert_near(planned_count(twenty, "cluster.g.count=700"), 5, 0);
    assert_near(planned_count(twenty, "expect=[pending_seconds.max <= 100]"), 3, 0);
    assert_near(planned_count(twenty, "expect=[gpu.free_whole_at_end >= 99]"), 25, 0);
    assert_near(planned_count(twenty, "plan.min=7"), 7, 0);
    assert_migsim(0, "on 4 g nodes: expected pending_seconds.max <= 0, found 100 s", "plan",
                  "s.yaml");
}

static void each_growth_and_spare_gets_an_answer(void **state)
{
    static const double counts[] = {5, 7, 8, 10};
    g_autoptr(Json) result = MIGSIM_JSON("plan", write_file("s.yaml", twenty), "--set",
                                         "plan={growth: [1, 1.5], spare: [0, 2]}");

    (void)state;
    for (size_t i = 0; i < 4; i++) {
        assert_near(json_number(json_item(result, "plan answers", i), "count"), counts[i], 0);
        assert_near(json_number(json_item(result, "plan answers", i), "price_per_hour"),
                    10 * counts[i], 0);
    }
}

static void the_cheapest_mix_is_found(void **state)
{
    (void)state;
    write_file("s.yaml", twenty);
    /* 4 GPUs cost 10 and 8 cost 17, so 20 cost 50, 47 or 44. With any one node down, six small ones
     * for 60 beat three large and one small for 61. */
    for (unsigned spare = 0; spare < 2; spare++) {
        g_autoptr(Json) result = MIGSIM_JSON(
            "plan", "s.yaml", "--set",
            spare ? "plan={vary: [g, big], spare: 1}" : "plan={vary: [g, big]}", "--set",
            "cluster=[{name: g, gpu: H100-SXM5-80GB, gpus: 4, price: 10}, {name: big, count: 0, "
            "gpu: H100-SXM5-80GB, gpus: 8, price: 17}]");

        assert_near(json_number(result, "plan price_per_hour"), spare ? 60 : 44, 0);
        assert_near(json_number(result, "plan counts big"), spare ? 0 : 2, 0);
    }
}

static void a_pass_below_a_miss_is_found(void **state)
{
    /* The run ends at 1030 s only on two GPUs, where the second long pod starts after the filler.
     */
    static const char anomaly[] =
        "cluster: [{name: g, count: 3, gpu: H100-SXM5-80GB, cpu: 4}]\npolicies: "
        "[first-fit]\nworkload: [{pods: [\n"
        " {name: first, duration: 10, requests: {gpu: 1}},\n"
        " {name: long, at: 1, duration: 1000, replicas: 2, requests: {gpu: 1}},\n"
        " {name: filler, at: 2, duration: 20, priority: 5, preempts: false, requests: {gpu: "
        "1}}]}]\n"
        "expect: [end_seconds != 1030]\n";

    (void)state;
    assert_migsim(1, "MISSED", "check", write_file("s.yaml", anomaly), "--set",
                  "cluster.g.count=2");
    assert_near(planned_count(anomaly, "plan.vary=g"), 1, 0);
    assert_migsim(0, "misses again on 2 nodes", "plan", "s.yaml");
    /* A bisection from 4 tries 2, and so would end at 3. */
    assert_near(planned_count(anomaly, "cluster.g.count=4"), 1, 0);
}

static void a_growing_queue_or_a_pod_that_never_fits_is_never_accepted(void **state)
{
    /* The load is 2.5 GPUs; any wait would meet the line. */
    static const char steady[] = "cluster: [{name: g, gpu: H100-SXM5-80GB}]\npolicies: "
                                 "[first-fit]\nexpect: [pending_seconds.max <= 100d]\n"
                                 "workload: [{generate: {count: 3000, arrivals: {poisson: 0.25}, "
                                 "duration: 10, mix: [{requests: {gpu: 1}}]}}]\n";

    (void)state;
    assert_near(planned_count(steady, "plan.vary=g"), 3, 0);
    assert_migsim(0, "on 2 g nodes: the queue is still growing", "plan", "s.yaml");
    assert_migsim(1, "20 pods can never fit", "plan", write_file("s.yaml", twenty), "--set",
                  "workload.0.pods.a.requests.gpu=5");
    assert_near(planned_count(twenty, "workload=[{pods: [{name: a, replicas: 9, gang: x, duration: "
                                      "1, requests: {gpu: 4}}]}]"),
                9, 0);
}

static void an_unreachable_target_says_why(void **state)
{
    (void)state;
    assert_migsim(1, "even with 4 g nodes, the plan's max", "plan", write_file("s.yaml", twenty),
                  "--set", "plan.max=4");
    assert_migsim(1, "expected pending_seconds.max <= 0, found 30 s", "plan", "s.yaml", "--set",
                  "delays.pod_startup=30", "--out", "report");
    assert_migsim(1, "more nodes would not mend this: expected cluster.price_per_hour < 50", "plan",
                  "s.yaml", "--set",
                  "expect=[pending_seconds.max <= 0, cluster.price_per_hour < 50]");
    assert_migsim(2, "a plan needs a target", "plan", "s.yaml", "--set", "expect=null");
    assert_migsim(2, "has no node group \"h\"", "plan", "s.yaml", "--set", "plan.vary=h");
    assert_migsim(2, "no pod asks for", "plan", "s.yaml", "--set",
                  "expect=[by_resource.1g.10gb.pods.waited == 0]");
}

/* Two waves, each of which only one layout of three GPUs serves at once. */
static const char waves[] =
    "cluster: [{name: g, gpu: H100-SXM5-80GB, gpus: 3, mig: {1g.10gb: 7}}]\npolicies: "
    "[best-fit]\nplan: {layout: g}\n"
    "expect: [pending_seconds.max <= 0]\nworkload:\n"
    "- pods: [{name: s, replicas: 7, duration: 9, requests: {1g.10gb: 1}}, {name: h, replicas: 2, "
    "duration: 9, requests: {3g.40gb: 1}},\n"
    "               {name: w, duration: 9, requests: {gpu: 1}}]\n"
    "- {at: 100, pods: [{name: s2, replicas: 7, duration: 9, requests: {1g.10gb: 1}}, {name: h2, "
    "replicas: 2, duration: 9, requests: {3g.40gb: 1}},\n"
    "                   {name: w2, duration: 9, requests: {gpu: 1}}]}\n";

static void the_planned_layout_reads_back_to_the_same_result(void **state)
{
    g_autoptr(Json) plan = MIGSIM_JSON("plan", write_file("s.yaml", waves), "--out", "layout");
    g_autoptr(Json) again =
        MIGSIM_JSON("run", "s.yaml", "--set", "cluster.g.mig={file: layout/mig-parted.yaml}");

    (void)state;
    assert_near(json_number(plan, "plan held_out_from_seconds"), 100, 0);
    assert_near(json_number(plan, "plan planned all pending_seconds max"), 0, 0);
    assert_string_equal(json_string(plan, "plan today held_out caveat"), "some pods can never fit");
    assert_near(json_number(again, "runs 0 pods started"), 20, 0);
    assert_near(json_number(again, "runs 0 pods waited"), 0, 0);
    assert_near(json_number(again, "runs 0 gpu fragmentation"),
                json_number(plan, "runs 0 gpu fragmentation"), 0);
    assert_near(json_number(again, "runs 0 gpu stranded"), json_number(plan, "runs 0 gpu stranded"),
                0);
}

static void a_layout_is_not_chosen_with_the_held_out_pods(void **state)
{
    (void)state;
    assert_migsim(1, "on the held-out pods: 2 pods can never fit", "plan",
                  write_file("s.yaml", waves), "--set", "workload.1.pods.h2.requests={2g.20gb: 1}");
}

static void a_straggler_does_not_hide_an_overload(void **state)
{
    g_autoptr(GString) trace = g_string_new("arrival,duration,resource\n30d,1,gpu\n");

    (void)state;
    for (int hour = 0; hour < 168; hour++)
        g_string_append_printf(trace, "%dh,150m,gpu\n", hour); /* A load of 2.5 GPUs. */
    write_file("t.csv", trace->str);
    assert_near(planned_count("cluster: [{name: g, gpu: T4}]\nworkload: [{file: t.csv}]\nexpect: "
                              "[pending_seconds.max <= 100d]\n",
                              "policies=first-fit"),
                3, 0);
}

static void rejected_pods_fail_a_plan_unless_they_are_expected(void **state)
{
    static const char namesakes[] =
        "workload=[{pods: [{name: a, requests: {gpu: 1}}, {name: a, requests: {gpu: 1}}]}]";

    (void)state;
    assert_migsim(1, "1 pod would be rejected", "plan", write_file("s.yaml", twenty), "--set",
                  namesakes);
    assert_migsim(0, "takes 1 g node", "plan", "s.yaml", "--set", namesakes, "--set",
                  "expect=[pods.rejected <= 1]");
}

static void no_node_is_bought_because_an_event_names_it(void **state)
{
    (void)state;
    assert_migsim(2, "would do without the events", "plan", write_file("s.yaml", twenty), "--set",
                  "cluster.g.count=8", "--set", "events=[{at: 0, do: cordon, nodes: [g-7]}]");
    assert_near(planned_count(twenty, "events=[{at: 0, do: cordon, nodes: [g-0]}]"), 6, 0);
}

static void the_figures_with_a_spare_are_those_of_the_worst_outage(void **state)
{
    /* Of 9 GPUs, 8 or 5 are left for 8 pods. */
    static const char mix[] =
        "cluster: [{name: small, gpu: T4, price: 1}, {name: big, gpu: T4, gpus: 4, price: 3}]\n"
        "policies: [best-fit]\nexpect: [pending_seconds.max <= 100]\n"
        "workload: [{pods: [{name: a, replicas: 8, duration: 100, requests: {gpu: 1}}]}]\n"
        "plan: {vary: [small, big], spare: 1, min: {small: 1, big: 2}}\n";

    (void)state;
    assert_migsim(0, " 100 s ", "plan", write_file("s.yaml", mix));
}

static void an_event_may_name_a_held_out_pod(void **state)
{
    (void)state;
    write_file("s.yaml", "cluster: [{name: g, gpu: A30-24GB, mig: dynamic}]\nplan: {layout: g}\n"
                         "workload: [{pods: [{name: a, duration: 9, requests: {1g.6gb: 1}}, {name: "
                         "b, at: 100, duration: 90, requests: {1g.6gb: 1}}]}]\n"
                         "events: [{at: 150, do: delete-pod, pods: [b]}]\n");
    assert_migsim(0, "planned", "plan", "s.yaml");
}

static void a_plan_says_what_its_figures_leave_out(void **state)
{
    (void)state;
    assert_migsim(0, "still pending at \"until\"", "plan", write_file("s.yaml", twenty), "--set",
                  "until=50", "--set", "expect=[pending_seconds.p50 <= 60]");
    assert_migsim(0, "the group \"old\" has no price", "plan", "s.yaml", "--set",
                  "cluster=[{name: g, gpu: T4, gpus: 4, price: 10}, {name: old, gpu: T4}]");
    assert_migsim(0, "The plan allows no fewer nodes", "plan", "s.yaml", "--set", "plan.min=7");
}

static void a_trace_on_a_pipe_is_bad_input_and_no_missed_target(void **state)
{
    (void)state;
    write_file("s.yaml", "cluster: [{name: g, gpu: T4}]\nworkload: [{file: /dev/stdin}]\nexpect: "
                         "[pods.waited == 0]\n");
    if (!g_file_test("/dev/stdin", G_FILE_TEST_EXISTS)) {
        print_message("skipped: there is no /dev/stdin\n");
        skip();
    }
    check_outcome(RUN("sh", "-c", "printf 'arrival\\n0\\n' | \"$0\" plan s.yaml", migsim_path), 2,
                  "none may be a pipe", __FILE__, __LINE__);
}

static void every_seed_has_pods_to_hold_out(void **state)
{
    (void)state;
    write_file(
        "s.yaml",
        "cluster: [{name: g, gpu: A30-24GB}]\npolicies: best-fit\nplan: {layout: g, train: 0.9}\n"
        "workload: [{generate: {count: 100, arrivals: {poisson: 0.1}, duration: 1, mix: "
        "[{requests: {1g.6gb: 1}}]}}]\n");
    assert_migsim(0, "held-out", "plan", "s.yaml", "--seeds", "10");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fewest_nodes_are_found_from_either_side),
        cmocka_unit_test(each_growth_and_spare_gets_an_answer),
        cmocka_unit_test(the_cheapest_mix_is_found),
        cmocka_unit_test(a_pass_below_a_miss_is_found),
        cmocka_unit_test(a_growing_queue_or_a_pod_that_never_fits_is_never_accepted),
        cmocka_unit_test(an_unreachable_target_says_why),
        cmocka_unit_test(the_planned_layout_reads_back_to_the_same_result),
        cmocka_unit_test(a_layout_is_not_chosen_with_the_held_out_pods),
        cmocka_unit_test(a_straggler_does_not_hide_an_overload),
        cmocka_unit_test(rejected_pods_fail_a_plan_unless_they_are_expected),
        cmocka_unit_test(no_node_is_bought_because_an_event_names_it),
        cmocka_unit_test(the_figures_with_a_spare_are_those_of_the_worst_outage),
        cmocka_unit_test(an_event_may_name_a_held_out_pod),
        cmocka_unit_test(a_plan_says_what_its_figures_leave_out),
        cmocka_unit_test(a_trace_on_a_pipe_is_bad_input_and_no_missed_target),
        cmocka_unit_test(every_seed_has_pods_to_hold_out),
    };

    return RUN_WITH_FILES(tests);
}
