/* The files of --out. */
#include "cli/tests/running.h"

/* On one GPU: a half from 0 to 120 s, and a whole-GPU pod that waits from 0 and runs to 240 s. */
static const char two_pods[] =
    "cluster: [{name: g, gpu: H100-SXM5-80GB, mig: dynamic}]\npolicies: [first-fit, best-fit]\n"
    "workload: [{pods: [{name: a, duration: 120, requests: {4g.40gb: 1}}, {name: b, duration: 120, "
    "requests: {gpu: 1}}]}]\n";

static void require_gnuplot(void)
{
    g_autofree char *program = g_find_program_in_path("gnuplot");

    if (program)
        return;
    print_message("skipped: gnuplot is absent\n");
    skip();
}

static void assert_file_contains(const char *path, const char *part)
{
    g_autofree char *text = read_file(path);

    assert_contains(text, part);
}

static void the_plots_numbers_are_those_of_the_run(void **state)
{
    (void)state;
    assert_migsim(0, "report: r/report.html", "run", write_file("s.yaml", two_pods), "--out", "r");
    assert_file_contains("r/allocation-over-time.csv",
                         "policy,minutes,allocation\nfirst-fit,0.00833333333,0.5\n");
    assert_file_contains("r/allocation-over-time.csv", "\nfirst-fit,2.00833333,1\n");
    assert_file_contains("r/queue-over-time.csv",
                         "\nfirst-fit,1.99166667,1\nfirst-fit,2.00833333,0\n");
    assert_file_contains("r/pending-distribution.csv", "\nfirst-fit,100,0.5\n");
    assert_file_contains("r/pending-by-cause.csv", "\nbest-fit,capacity,120,,\n");
    assert_file_contains(
        "r/slices-1.csv",
        "\ng-0/0,119.500,half,half,half,half,free,free,free,free\ng-0/0,120.500,whole,");
    assert_file_contains("r/report.html",
                         "<p class=\"lead\">Under every policy the p95 pending time is 2 min.");
    assert_file_contains("r/report.html", "migsim run s.yaml --seed 1 --seeds 1 --out report");

    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, two_pods, -1);

    assert_file_contains("r/report.html", hash);
}

static void without_gnuplot_the_numbers_are_written_and_old_plots_go(void **state)
{
    (void)state;
    require_gnuplot();
    assert_migsim(0, "report:", "run", write_file("s.yaml", two_pods), "--out", "bare");
    assert_file_contains("bare/slices-2.svg", "</svg>");
    write_file("bare/mine.svg", "kept");
    check_outcome(RUN("env", "PATH=/nowhere", migsim_path, "run", "s.yaml", "--out", "bare",
                      "--policy", "random"),
                  0, "apt install gnuplot-nox", __FILE__, __LINE__);
    assert_file_contains("bare/report.html", "Not drawn. The numbers are in slices-1.csv");
    assert_file_contains("bare/result.csv", "\nrandom,1,240,");
    assert_file_contains("bare/mine.svg", "kept");
    assert_false(g_file_test("bare/slices-1.svg", G_FILE_TEST_EXISTS) ||
                 g_file_test("bare/slices-2.csv", G_FILE_TEST_EXISTS));
}

static void assert_svgs_are_well_formed(const char *directory, unsigned least)
{
    g_autoptr(GDir) folder = g_dir_open(directory, 0, NULL);
    unsigned count = 0;

    for (const char *name = NULL; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_autofree char *text = read_file(path);
        g_autoptr(GMarkupParseContext) parser =
            g_markup_parse_context_new(&(const GMarkupParser){0}, 0, NULL, NULL);

        if (!g_str_has_suffix(name, ".svg"))
            continue;
        count++;
        assert_lacks(text, "<script");
        assert_true(g_markup_parse_context_parse(parser, text, -1, NULL) &&
                    g_markup_parse_context_end_parse(parser, NULL));
    }
    assert_true(count >= least);
}

static void names_from_users_stay_text(void **state)
{
    (void)state;
    require_gnuplot();
    assert_migsim(0, "report:", "sweep", write_file("s.yaml", two_pods), "--out", "named", "--set",
                  "name=<script>alert(1)</script>", "--set",
                  "cluster.0.name='=`touch x`<script>%s\"'", "--set",
                  "sweep={name: ['=1+1', '`touch x`\";%n@a_b', '<script>]]>']}");

    g_autofree char *page = read_file("named/report.html");

    assert_false(g_file_test("x", G_FILE_TEST_EXISTS));
    assert_lacks(page, "<script");
    assert_lacks(page, "Not drawn");
    assert_contains(page, "&lt;script&gt;]]&gt;");
    assert_svgs_are_well_formed("named", 12);
    assert_file_contains("named/axis-1-p95.svg", "`touch x`\";%n@a_b");
    assert_file_contains("named/result.csv", "\n'=1+1,first-fit,");
    assert_file_contains("named/slices-1.csv", "'=`touch x`");
}

static void a_policy_keeps_its_colour(void **state)
{
    (void)state;
    require_gnuplot();
    assert_migsim(0, "report:", "plan", write_file("s.yaml", two_pods), "--out", "colours", "--set",
                  "expect=['best-fit: pending_seconds.max <= 0']");

    g_autofree char *curve = read_file("colours/nodes-1.svg");

    /* Alone in this plot, best-fit still has the second colour. */
    assert_contains(curve, "rgb(230, 159,   0)");
    assert_lacks(curve, "rgb(  0, 114, 178)");
}

static void odd_runs_get_a_whole_report(void **state)
{
    static const char *const settings[] = {"workload=[]", "cluster=[{cpu: 1}]", "until=0",
                                           "fill={to: 1.3}", "workload.0.pods.a.duration=null"};

    (void)state;
    require_gnuplot();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(Outcome) run = MIGSIM("run", write_file("s.yaml", two_pods), "--out", "odd",
                                        "--seeds", "2", "--set", settings[i]);

        assert_contains(run->err, "report: odd");
        assert_lacks(run->err, "no plots");
        assert_svgs_are_well_formed("odd", 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plots_numbers_are_those_of_the_run),
        cmocka_unit_test(without_gnuplot_the_numbers_are_written_and_old_plots_go),
        cmocka_unit_test(names_from_users_stay_text),
        cmocka_unit_test(a_policy_keeps_its_colour),
        cmocka_unit_test(odd_runs_get_a_whole_report),
    };

    return RUN_WITH_FILES(tests);
}
