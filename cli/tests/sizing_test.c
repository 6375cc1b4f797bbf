/* Right-sizing, in a run and in a plan. */
#include "cli/tests/running.h"

/* All 16 pods come at once and none may wait, on nodes of one GPU.
 * - Whole, they need 16 nodes.
 * - A small pod runs at (1/7) / 0.16 = 0.89 on one slice, so seven share a GPU. An idle one needs 3
 *   compute slices, so eight take 4 GPUs. With the large pod's that makes 6.
 * - Only the idle pods can take turns: 4 * 0.25 is 1. Eight a GPU would take 2.2 times as long. So
 *   there are 8 whole GPUs, and 4 or 2 that are shared. */
static const char example[] =
    "cluster: [{name: g, gpu: H100-SXM5-80GB, price: 10, labels: {note: 'a, b: #c'}}]\n"
    "workload:\n"
    "- pods:\n"
    "  - {name: large, duration: 1h, requests: {gpu: 1}, demand: 0.1, gpu_memory: 50Gi}\n"
    "  - {name: idle, replicas: 8, duration: 1h, requests: {gpu: 1}, demand: 0.4, busy: 0.25, "
    "gpu_memory: 4Gi}\n"
    "  - {name: small, replicas: 7, duration: 1h, requests: {gpu: 1}, demand: 0.16, gpu_memory: "
    "4Gi}\n"
    "policies: [best-fit]\nexpect: [pending_seconds.max <= 0]\nplan: {right_size: {slowdown: "
    "1.2}, max: 16}\n";

static void each_way_gets_the_nodes_of_the_worked_example(void **state)
{
    static const double counts[] = {16, 6, 12, 10};
    g_autoptr(Json) result = MIGSIM_JSON("plan", write_file("s.yaml", example));

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        assert_near(json_number(json_item(result, "plan ways", i), "count"), counts[i], 0);
    assert_non_null(strstr(json_string(json_item(result, "plan ways", 4), "reason"), "too busy"));
    assert_string_equal(json_string(result, "plan way"), "mig");
    assert_near(json_number(result, "plan cost_per_month"), 6 * 10 * 730, 1e-6);
    assert_near(json_number(result, "plan completion_seconds mean"), 3600 * (9 + 7 * 1.12) / 16,
                1e-3);
}

static void the_keys_of_an_answer_replay_it(void **state)
{
    g_autoptr(Json) plan = MIGSIM_JSON("plan", write_file("s.yaml", example), "--set",
                                       "plan.right_size.replicas=4", "--set", "plan.max=10");
    g_autofree char *text =
        g_strconcat(json_string(json_item(plan, "plan ways", 2), "scenario_keys"),
                    strstr(example, "workload:"), NULL);
    g_autoptr(Json) run = MIGSIM_JSON("run", write_file("answer.yaml", text));

    (void)state;
    assert_near(json_number(json_item(run, "runs", 0), "cluster nodes"), 10, 0);
    assert_migsim(0, "Passed", "check", "answer.yaml");
}

/* With 20% more demand an idle pod still keeps the bound on 3 slices, but a small one needs 2.
 * Three of those fit into a GPU, so they take 3 where they took 1. */
static void the_brief_sizes_the_pods_anew_for_a_larger_demand(void **state)
{
    g_autoptr(Outcome) outcome =
        MIGSIM("plan", write_file("s.yaml", example), "--brief", "--set",
               "expect=[pending_seconds.max <= 0, slowdown.p95 <= 1.2]", "--set",
               "plan.right_size.replicas=4", "--set", "plan.max=10");

    (void)state;
    assert_true(
        g_regex_match_simple("more of a GPU's compute +MIG, on 8 nodes", outcome->out, 0, 0));
}

static void assert_sized(const char *pod, const char *sizing, const char *row)
{
    g_autofree char *text =
        g_strdup_printf("cluster: [{gpu: H100-SXM5-80GB, mig: dynamic}]\n"
                        "workload: [{pods: [{name: p, %s}]}]\nright_size: {%s}\n",
                        pod, sizing);

    assert_migsim(0, row, "convert", write_file("s.yaml", text));
}

static void a_pod_gets_the_least_that_is_fast_and_large_enough(void **state)
{
    (void)state;
    /* With a demand of 0.75, four slices take 1.31 times as long, and three 1.75 times. */
    assert_sized("requests: {gpu: 1}", "slowdown: 1.3", ",nvidia.com/gpu,1,");
    assert_sized("requests: {gpu: 1}", "slowdown: 1.32", ",nvidia.com/mig-4g.40gb,1,");
    assert_sized("requests: {gpu: 1}", "slowdown: 1.75", ",nvidia.com/mig-3g.40gb,1,");
    assert_sized("requests: {gpu: 1}", "slowdown: 1.75", "taken to fit");
    assert_sized("requests: {gpu: 1}, demand: 0.1, gpu_memory: 10Gi", "", "mig-1g.20gb,1,");
    assert_sized("requests: {2g.20gb: 1}, demand: 0.1", "", "mig-1g.20gb,1,");
    assert_sized("requests: {gpu: 2}, demand: 0.1", "", ",nvidia.com/gpu,2,");
    assert_sized("requests: {gpu: 1}, speeds: {H100-SXM5-80GB: {gpu: 2, 2g.20gb: 1.9, 1g.10gb: 1}}",
                 "", "mig-2g.20gb,1,");
    assert_sized("requests: {3g.40gb: 1}", "to: whole",
                 ",nvidia.com/gpu,1,,,0,,none,,,,0.4285714286");
}

static void a_plan_that_cannot_compare_says_why(void **state)
{
    (void)state;
    write_file("s.yaml", example);
    assert_migsim(2, "a price above 0", "plan", "s.yaml", "--set", "cluster.g.price=null");
    assert_migsim(2, "nothing can be right-sized", "plan", "s.yaml", "--set", "speed=false");
    assert_migsim(1, "Neither whole GPUs", "plan", "s.yaml", "--set", "plan.max=2");
    assert_migsim(2, "no node that has MIG on", "run", "s.yaml", "--set", "right_size=true");
    assert_migsim(2, "above the 40960 MiB", "plan", "s.yaml", "--set", "cluster.g.gpu=a100-40gb",
                  "--set", "plan.right_size=true");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_gets_the_nodes_of_the_worked_example),
        cmocka_unit_test(the_keys_of_an_answer_replay_it),
        cmocka_unit_test(the_brief_sizes_the_pods_anew_for_a_larger_demand),
        cmocka_unit_test(a_pod_gets_the_least_that_is_fast_and_large_enough),
        cmocka_unit_test(a_plan_that_cannot_compare_says_why),
    };

    return RUN_WITH_FILES(tests);
}
