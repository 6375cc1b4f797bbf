/* migsim check. */
#include "cli/tests/running.h"

/* Two pods of 100 s on one GPU wait 0 and 100 s; a third needs no GPU. */
static const char two_pods[] =
    "cluster: [{name: g, gpu: H100-SXM5-80GB}]\npolicies: [first-fit, best-fit]\n"
    "workload: [{pods: [{name: a, replicas: 2, duration: 100, requests: {gpu: 1}}, {name: c, "
    "duration: 5, requests: {cpu: 1}}]}]\n";

static void assert_line(int status, const char *part, const char *line)
{
    g_autofree char *text = g_strdup_printf("%sexpect:\n- %s\n", two_pods, line);

    assert_migsim(status, part, "check", write_file("s.yaml", text));
}

static void each_comparison_is_exact_at_its_bound(void **state)
{
    (void)state;
    assert_line(0, "2 of 2", "pending_seconds.max <= 100");
    assert_line(1, "0 of 2", "pending_seconds.max < 100");
    assert_line(0, "2 of 2", "pending_seconds.max>=1m40s");
    assert_line(1, "0 of 2", "pending_seconds.max > 100");
    assert_line(0, "2 of 2", "pods.started == 3");
    assert_line(1, "0 of 2", "pods.started != 3");
    assert_line(0, "2 of 2", "gpu.allocation >= 100%");
    assert_line(0, "2 of 2", "queue.growing == false");
    assert_line(0, "2 of 2", "pending_by_cause.geometry == 0");
}

static void a_line_may_name_a_policy_and_a_resource(void **state)
{
    (void)state;
    assert_line(0, "1 of 1", "'best-fit: by_resource.nvidia.com/gpu.pending_seconds.mean == 50'");
    assert_line(0, "1 of 1", "best-fit: by_resource.gpu.pods.started == 2");
    assert_line(1, "MISSED", "by_resource.cpu.pods.waited >= 1");
}

static void a_line_that_cannot_be_judged_is_bad_input(void **state)
{
    (void)state;
    assert_line(2,
                "s.yaml:5: the result has no figure \"pending_second.p95\". Did you mean "
                "\"pending_seconds.p95\"?",
                "pending_second.p95 <= 1");
    assert_line(2, "no pod asks for \"nvidia.com/mig-1g.10gb\"",
                "by_resource.1g.10gb.pending_seconds.p95 <= 1");
    assert_line(2, "not one of the scenario's policies", "'bestfit: pods.started > 0'");
    assert_line(2, "with one of < <=", "pods.started = 3");
    assert_line(2, "expected a number", "pods.started <= nan");
    assert_migsim(2, "nothing to check", "check", write_file("s.yaml", two_pods));
}

static void waits_that_never_end_meet_no_bound(void **state)
{
    (void)state;
    assert_migsim(1, "would wait for ever", "check", write_file("s.yaml", two_pods), "--set",
                  "workload.0.pods.a.duration=null", "--set", "expect=[pending_seconds.max <= 1d]");
}

static void a_baseline_knows_which_way_is_worse(void **state)
{
    (void)state;
    assert_migsim(2, "no such baseline", "check", write_file("s.yaml", two_pods), "--baseline",
                  "b.json");
    assert_migsim(0, "baseline: b.json", "check", "s.yaml", "--baseline", "b.json",
                  "--update-baseline");
    assert_migsim(0, "Nothing has moved", "check", "s.yaml", "--baseline", "b.json");
    assert_migsim(0, "within tolerance", "check", "s.yaml", "--baseline", "b.json", "--set",
                  "workload.0.pods.a.duration=104");
    assert_migsim(1, "WORSE", "check", "s.yaml", "--baseline", "b.json", "--set",
                  "workload.0.pods.a.duration=106");
    assert_migsim(0, "+6.0%", "check", "s.yaml", "--baseline", "b.json", "--set",
                  "workload.0.pods.a.duration=106", "--tolerance", "pending_seconds=10%");
    assert_migsim(0, "better", "check", "s.yaml", "--baseline", "b.json", "--set",
                  "workload.0.pods.a.duration=50");
    assert_migsim(0, "not judged", "check", "s.yaml", "--baseline", "b.json", "--set",
                  "cluster.g.count=4");
    assert_migsim(2, "has no run of the policy random", "check", "s.yaml", "--baseline", "b.json",
                  "--policy", "random");
    assert_migsim(2, "other seeds would differ by chance", "check", "s.yaml", "--baseline",
                  "b.json", "--seed", "2");
    assert_migsim(2, "not a result", "check", "s.yaml", "--baseline",
                  write_file("other.json", "{\"a\": 1}"));
}

static void a_saved_run_is_a_baseline_and_a_failed_update_keeps_it(void **state)
{
    g_autoptr(Outcome) run =
        MIGSIM("run", write_file("s.yaml", two_pods), "--json", "--seeds", "2");

    (void)state;
    assert_migsim(0, "Nothing has moved", "check", "s.yaml", "--baseline",
                  write_file("b.json", run->out));
    assert_migsim(1, "no baseline is updated", "check", "s.yaml", "--baseline", "b.json",
                  "--update-baseline", "--set", "expect=[pods.started > 9]");
    assert_migsim(2, "is an input", "check", "s.yaml", "--baseline", "b.json", "--junit", "b.json");
    assert_same_file("b.json", write_file("copy.json", run->out));
}

static void count_element(GMarkupParseContext *context, const char *name, const char **names,
                          const char **values, void *data, GError **error)
{
    (void)context, (void)names, (void)values, (void)error;
    ((unsigned *)data)[0] += g_str_equal(name, "testcase");
    ((unsigned *)data)[1] += g_str_equal(name, "failure");
}

static void junit_and_markdown_keep_names_as_text(void **state)
{
    unsigned counts[2] = {0};
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(
        &(const GMarkupParser){.start_element = count_element}, 0, counts, NULL);

    (void)state;
    assert_migsim(1, "FAIL", "check", write_file("<a|b>&.yaml", two_pods), "--set",
                  "name='\"><failure/>'", "--set",
                  "expect=[pods.started < 3, 'best-fit: pods.started > 2']", "--junit",
                  "new/junit.xml", "--markdown", "summary.md");

    g_autofree char *junit = read_file("new/junit.xml");
    g_autofree char *markdown = read_file("summary.md");

    assert_true(g_markup_parse_context_parse(parser, junit, -1, NULL) &&
                g_markup_parse_context_end_parse(parser, NULL));
    assert_int_equal(counts[0], 3);
    assert_int_equal(counts[1], 2);
    assert_contains(markdown, "### FAIL \\<a\\|b\\>\\&.yaml");
    assert_contains(markdown, "| MISSED | first-fit | pods.started \\< 3 | 3 |");
}

static void a_trace_that_was_cut_short_does_not_pass(void **state)
{
    (void)state;
    assert_migsim(0, "Passed", "check", write_file("s.yaml", two_pods), "--baseline", "whole.json",
                  "--update-baseline");
    assert_migsim(2, "has 3 pods and the scenario only 1", "check", "s.yaml", "--baseline",
                  "whole.json", "--set", "workload.0.pods.a.replicas=0");
    assert_migsim(2, "no pod is submitted", "check", "s.yaml", "--set",
                  "expect=[pods.never_fit == 0]", "--set", "workload.0.pods=[]");
}

static void a_percentage_is_the_same_bound_as_its_share(void **state)
{
    (void)state;
    write_file(
        "s.yaml",
        "cluster: [{gpu: T4, gpus: 1000}]\nworkload: [{pods: [{name: a, requests: {gpu: 11}}]}]\n"
        "expect: [gpu.allocation == 0.011, gpu.allocation == 1.1%]\npolicies: best-fit\n");
    assert_migsim(0, "2 of 2", "check", "s.yaml");
}

static void two_outputs_cannot_share_a_file(void **state)
{
    (void)state;
    assert_migsim(2, "named for two outputs", "check", write_file("s.yaml", two_pods), "--baseline",
                  "new.json", "--update-baseline", "--junit", "./new.json");
    assert_false(g_file_test("new.json", G_FILE_TEST_EXISTS));
}

static void junit_has_the_warnings_and_keeps_its_files_mode(void **state)
{
    (void)state;
    check_outcome(RUN("chmod", "600", write_file("private.xml", "")), 0, "", __FILE__, __LINE__);
    assert_migsim(0, "Passed", "check", write_file("s.yaml", two_pods), "--junit", "private.xml",
                  "--set", "expect=[pods.never_fit == 2]", "--set",
                  "workload.0.pods.a.requests.gpu=2");

    g_autofree char *xml = read_file("private.xml");

    assert_contains(xml, "<system-err>");
    assert_contains(xml, "can never fit");
    check_outcome(RUN("stat", "-c", "%a", "private.xml"), 0, "600\n", __FILE__, __LINE__);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_comparison_is_exact_at_its_bound),
        cmocka_unit_test(a_line_may_name_a_policy_and_a_resource),
        cmocka_unit_test(a_line_that_cannot_be_judged_is_bad_input),
        cmocka_unit_test(waits_that_never_end_meet_no_bound),
        cmocka_unit_test(a_baseline_knows_which_way_is_worse),
        cmocka_unit_test(a_saved_run_is_a_baseline_and_a_failed_update_keeps_it),
        cmocka_unit_test(junit_and_markdown_keep_names_as_text),
        cmocka_unit_test(a_trace_that_was_cut_short_does_not_pass),
        cmocka_unit_test(a_percentage_is_the_same_bound_as_its_share),
        cmocka_unit_test(two_outputs_cannot_share_a_file),
        cmocka_unit_test(junit_has_the_warnings_and_keeps_its_files_mode),
    };

    return RUN_WITH_FILES(tests);
}
