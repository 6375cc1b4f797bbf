/* The command line: output streams, files and exit status. */
#include "cli/tests/running.h"

static const char synthetic[] =
    "cluster: [{name: h100, count: 2, gpu: H100-SXM5-80GB, gpus: 2, mig: dynamic}]\n"
    "workload: [{generate: {count: 500, arrivals: {poisson: 0.1}, duration: {exponential: 50}, "
    "mix: [{requests: {1g.10gb: 2}}, {requests: {gpu: 1}}]}}]\n";

static void the_same_seed_gives_the_same_bytes_on_any_number_of_threads(void **state)
{
    g_autoptr(Outcome) one = MIGSIM("run", write_file("s.yaml", synthetic), "--seed", "010",
                                    "--seeds", "3", "--jobs", "1", "--json", "--pods", "one.csv");
    g_autoptr(Outcome) many = MIGSIM("run", "s.yaml", "--seed=10", "--seeds=3", "--jobs=7", "--out",
                                     "new/dir", "--pods", "many.csv");
    g_autofree char *saved = read_file("new/dir/result.json");
    g_autofree char *first_log = read_file("one.csv");
    g_autofree char *second_log = read_file("many.csv");
    g_autoptr(Json) result = json_parse(one->out);

    (void)state;
    assert_string_equal(saved, one->out);
    assert_string_equal(first_log, second_log);
    assert_contains(many->out,
                    "500 pods (synthetic) on 2 nodes with 4 GPUs; means over seeds 10 to 12");
    assert_int_equal(json_length(result, "runs"), 15);
    assert_string_equal(json_string(result, "runs 6 policy"), "first-fit");
    assert_near(json_number(result, "runs 6 seed"), 11, 0);
    /* The window ends at the last arrival, which is the seed's and not the policy's. */
    assert_true(json_number(result, "runs 0 window_seconds 1") ==
                json_number(result, "runs 4 window_seconds 1"));
    assert_true(json_number(result, "runs 0 window_seconds 1") !=
                json_number(result, "runs 5 window_seconds 1"));
}

static void a_converted_workload_replays_to_the_same_result(void **state)
{
    g_autoptr(Outcome) converted =
        MIGSIM("convert", write_file("s.yaml", synthetic), "--seed", "4", "-o", "t.csv");
    g_autoptr(Outcome) original = MIGSIM("run", "s.yaml", "--seed", "4", "--json");
    g_autoptr(Outcome) replayed =
        MIGSIM("run", "s.yaml", "--seed", "4", "--json", "--set", "workload=[{file: t.csv}]");
    g_autoptr(Outcome) again = MIGSIM("convert", "t.csv");
    g_autofree char *trace = read_file("t.csv");

    (void)state;
    assert_int_equal(converted->status, 0);
    assert_string_equal(replayed->out, original->out);
    assert_string_equal(again->out, trace);
}

static void warnings_go_to_standard_error_and_into_the_result(void **state)
{
    g_autoptr(Outcome) run = MIGSIM("run", write_file("s.yaml", synthetic), "--json", "--set",
                                    "cluster.h100.count=100", "--policy", "best-fit");
    g_autoptr(Json) result = json_parse(run->out);

    (void)state;
    assert_int_equal(run->status, 0);
    assert_contains(run->err, "warning: low load");
    assert_contains(json_string(result, "warnings 0"), "low load");
}

static void check_refusal(struct outcome *outcome, const char *part)
{
    assert_int_equal(outcome->status, 2);
    assert_string_equal(outcome->out, "");
    assert_contains(outcome->err, part);
    outcome_destroy(outcome);
}

static void bad_usage_exits_2(void **state)
{
    (void)state;
    write_file("s.yaml", synthetic);
    check_refusal(RUN(migsim_path), "Usage");
    check_refusal(MIGSIM("rnu"), "Did you mean \"run\"?");
    check_refusal(MIGSIM("run"), "usage: migsim run");
    check_refusal(MIGSIM("run", "s.yaml", "--polcy", "random"), "Did you mean \"--policy\"?");
    check_refusal(MIGSIM("run", "s.yaml", "--jobs", "0"), "--jobs is \"0\"");
    check_refusal(MIGSIM("run", "s.yaml", "--policy", "a+b+c"), "PLACEMENT+ALLOCATION");
    check_refusal(MIGSIM("run", "absent.yaml"), "cannot open absent.yaml");
    check_refusal(MIGSIM("run", "s.yaml", "--pods", "absent/p.csv"), "cannot write absent/p.csv");
    check_refusal(MIGSIM("run", "s.yaml", "--pods", "/dev/full"), "No space left");
    check_refusal(MIGSIM("run", "s.yaml", "--pods", "./s.yaml"), "is an input of this run");
    check_refusal(MIGSIM("gpus", "H100-PCI"), "Did you mean \"H100-PCIe-80GB\"?");
}

static void a_failed_run_leaves_earlier_output_as_it_was(void **state)
{
    (void)state;
    write_file("kept.csv", "earlier");
    check_refusal(MIGSIM("run", write_file("s.yaml", synthetic), "--pods", "kept.csv", "--set",
                         "workload.0.generate.arrivals.poisson=1e-9"),
                  "1,100 years");

    g_autofree char *kept = read_file("kept.csv");
    g_autoptr(Outcome) listing = RUN("ls");

    assert_string_equal(kept, "earlier");
    assert_lacks(listing->out, "unfinished");
}

static void the_listings_show_geometry_and_policies(void **state)
{
    g_autoptr(Outcome) one = MIGSIM("gpus", "NVIDIA-H100-80GB-HBM3");
    g_autoptr(Outcome) all = MIGSIM("gpus");
    g_autoptr(Outcome) policies = MIGSIM("policies");
    g_autoptr(Outcome) version = MIGSIM("--version");
    g_autoptr(Outcome) help = MIGSIM("run", "--help");

    (void)state;
    assert_contains(one->out, "2g.20gb       [====][====][====] .  . ");
    assert_lacks(one->out, "A100");
    assert_contains(all->out, "GH200-144GB: hopper, unknown MiB");
    assert_contains(all->out, "T4: turing, no MIG");
    assert_contains(policies->out, "replica-aware");
    assert_true(g_str_has_prefix(version->out, "migsim 0."));
    assert_contains(help->out, "--set=PATH=VALUE");
    assert_int_equal(help->status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_seed_gives_the_same_bytes_on_any_number_of_threads),
        cmocka_unit_test(a_converted_workload_replays_to_the_same_result),
        cmocka_unit_test(warnings_go_to_standard_error_and_into_the_result),
        cmocka_unit_test(bad_usage_exits_2),
        cmocka_unit_test(a_failed_run_leaves_earlier_output_as_it_was),
        cmocka_unit_test(the_listings_show_geometry_and_policies),
    };

    return RUN_WITH_FILES(tests);
}
