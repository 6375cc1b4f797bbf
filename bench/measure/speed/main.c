/* Speed and peak memory of whole processes, and how the cost of a pod grows with scale. */
#include <glib/gstdio.h>
#include <stdio.h>

#include "bench/measure/program.h"
#include "bench/measure/speed/cluster_dump.h"
#include "bench/measure/speed/inputs.h"
#include "bench/measure/speed/month.h"
#include "bench/measure/speed/team_quotas.h"
#include "bench/measure/speed/timing.h"
#include "bench/study/export.h"
#include "bench/study/study.h"
#include "policies/oracle/scan.h"

static const struct benchmark base = {"base", 1000000, 1000, 0.85, false, 0, 0};

static const struct {
    const char *label;
    struct benchmark benchmark;
    double most_ratio;
} changes[] = {
    {"10 times the pods", {"pods", 10000000, 1000, 0.85, false, 0, 0}, 1.3},
    {"10 times the nodes", {"nodes", 1000000, 10000, 0.85, false, 0, 0}, 2},
    {"130% load", {"overload", 1000000, 1000, 1.3, false, 0, 0}, 2},
    {"130% load, multi-GPU pods", {"multi", 1000000, 1000, 1.3, true, 0, 0}, 2},
    {"2,016 shapes at 105% load", {"shapes", 1000000, 1000, 1.05, false, 21, 0}, 3},
};

/* What `migsim run` does, with only the policy exchanged. */
static int replay_by_scan(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Scenario) scenario = scenario_load("base.yaml", NULL, &error);

    stop_on(error);
    g_array_index(scenario->policies, struct policy_choice, 0) = (struct policy_choice){
        .name = "best-fit", .placement = &scan_best_fit, .allocation = &scan_best_fit};

    g_autoptr(Study) study = study_replay(
        &(struct run_spec){.scenario = scenario, .seeds = {1, 1}, .workers = &(struct workers){0}},
        &error);

    stop_on(error);

    g_autofree char *json = study_json(study, NULL, NULL);

    g_file_set_contents("scan.json", json, -1, &error);
    stop_on(error);
    return 0;
}

static bool prints_file(const char *const *argv, const char *path)
{
    g_autofree char *printed = NULL;
    g_autofree char *stored = NULL;

    return g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &printed,
                        NULL, NULL, NULL) &&
           g_file_get_contents(path, &stored, NULL, NULL) && g_str_equal(printed, stored);
}

static void prepare(const char *migsim, const struct benchmark *benchmark)
{
    g_autoptr(GError) error = NULL;

    write_benchmark_scenarios(benchmark, &error);
    stop_on(error);
    time_process(KEYS(migsim, "convert", FORMATTED("%s-generated.yaml", benchmark->name),
                      "--output", FORMATTED("%s.csv", benchmark->name)));
}

#define READ_CSV "import csv\nfor row in csv.reader(open('base.csv', newline='')): pass"

static double most_ratio_of(const char *policy)
{
    return g_str_equal(policy, "least-loss") ? 2.5 : g_str_equal(policy, "kube-default") ? 3.5 : 4;
}

static bool measure_policies(const char *migsim)
{
    struct measure measure;
    double ratio = time_ratio(KEYS("python3", "-c", READ_CSV), KEYS(migsim, "run", "base.yaml"),
                              REPEATS, &measure);

    print_row("best-fit", measure, base.pods);

    bool met = print_target(ratio <= 0.6 && measure.megabytes < 200,
                            "at most 0.6 times Python's csv module (%.2f), in under 200 MB", ratio);

    for (size_t i = 0; i < mig_builtin_count(); i++) {
        const char *policy = mig_builtin_policy(i)->name;

        if (g_str_equal(policy, "best-fit"))
            continue;
        ratio = time_ratio(KEYS(migsim, "run", "base.yaml"),
                           KEYS(migsim, "run", "base.yaml", "--policy", policy), 3, &measure);
        print_row(policy, measure, base.pods);
        met &= print_target(ratio <= most_ratio_of(policy), "at most %g times best-fit (%.2f)",
                            most_ratio_of(policy), ratio);
    }
    return met;
}

static bool measure_backfill(const char *migsim)
{
    bool met = true;

    for (int has_multi_gpu_pods = 0; has_multi_gpu_pods < 2; has_multi_gpu_pods++) {
        struct measure measure;

        prepare(migsim, &(struct benchmark){"backfill", base.pods, base.nodes, 1.4,
                                            .has_multi_gpu_pods = has_multi_gpu_pods});

        double ratio = time_ratio(KEYS(migsim, "run", "base.yaml"),
                                  KEYS(migsim, "run", "backfill.yaml", "--set", "queue=backfill"),
                                  3, &measure);

        g_unlink("backfill.csv");
        print_row(has_multi_gpu_pods ? "140% load, multi-GPU pods" : "140% load", measure,
                  base.pods);
        met &= print_target(ratio <= 5, "a pod costs at most 5 times as much (%.2f)", ratio);
    }
    return met;
}

static bool measure_varied(const char *migsim)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *listing = NULL;
    bool met = true;

    g_spawn_sync(NULL, (char **)KEYS(VARIED_SCRIPT), NULL, G_SPAWN_DEFAULT, NULL, NULL, &listing,
                 NULL, NULL, &error);
    stop_on(error);

    g_auto(GStrv) cases = g_strsplit(g_strchomp(listing), "\n", 0);

    for (char **line = cases; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 2);
        struct measure measure;

        time_process(KEYS(VARIED_SCRIPT, words[0], "1", "small"));
        time_process(KEYS(VARIED_SCRIPT, words[0], "10", "large"));

        double ratio = time_ratio(KEYS(migsim, "run", "small.yaml"),
                                  KEYS(migsim, "run", "large.yaml"), REPEATS, &measure);

        print_row(words[1], measure, 100000);
        met &= print_target(ratio <= 20, "at most 20 times a tenth of it (%.1f)", ratio);
    }
    return met && *cases;
}

/* The first is compared with the benchmark, and the others with the first. */
static bool measure_month(const char *migsim)
{
    static const struct {
        const char *label;
        unsigned pods;
        unsigned nodes;
        double most_ratio;
    } months[] = {{"a month", 1000000, 1000, 8},
                  {"10 times its pods", 10000000, 1000, 1.3},
                  {"10 times its nodes", 1000000, 10000, 2}};
    g_autoptr(GError) error = NULL;
    bool met = true;

    for (size_t i = 0; i < G_N_ELEMENTS(months); i++) {
        const char *directory = i ? "larger" : "month";
        struct measure measure;

        write_month(directory, months[i].pods, months[i].nodes, &error);
        stop_on(error);

        double ratio = time_ratio(KEYS(migsim, "run", i ? "month/month.yaml" : "base.yaml"),
                                  KEYS(migsim, "run", FORMATTED("%s/month.yaml", directory)),
                                  i ? 1 : 3, &measure) *
                       base.pods / months[i].pods;

        time_process(KEYS("rm", "-rf", "larger"));
        print_row(months[i].label, measure, months[i].pods);
        met &= print_target(ratio <= months[i].most_ratio,
                            "a pod costs at most %g times as much (%.2f)", months[i].most_ratio,
                            ratio);
    }
    time_process(KEYS("rm", "-r", "month"));
    return met;
}

static bool measure_pod_log(const char *migsim)
{
    struct measure without = time_process(KEYS(migsim, "run", "base.yaml"));
    struct measure with = time_median("with --pods", 1, base.pods,
                                      KEYS(migsim, "run", "base.yaml", "--pods", "log.csv"));

    g_unlink("log.csv");
    return print_target(with.megabytes < 1.1 * without.megabytes, "under 10%% more memory (%.1f%%)",
                        100 * (with.megabytes / without.megabytes - 1));
}

static bool measure_scale(const char *migsim)
{
    bool met = true;

    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        const struct benchmark *benchmark = &changes[i].benchmark;
        struct measure measure;

        prepare(migsim, benchmark);

        double ratio = time_ratio(KEYS(migsim, "run", "base.yaml"),
                                  KEYS(migsim, "run", FORMATTED("%s.yaml", benchmark->name)),
                                  benchmark->pods > base.pods ? 3 : REPEATS, &measure) *
                       base.pods / benchmark->pods;

        g_unlink(FORMATTED("%s.csv", benchmark->name));
        print_row(changes[i].label, measure, benchmark->pods);
        met &= print_target(ratio <= changes[i].most_ratio && measure.megabytes < 1000,
                            "a pod costs at most %g times as much (%.2f), in under 1 GB",
                            changes[i].most_ratio, ratio);
    }
    return met;
}

/* Each run is compared with one of the same pods and no quotas. */
static bool measure_quotas(const char *migsim)
{
    static const double loads[] = {0.85, 1.3};
    g_autoptr(GError) error = NULL;
    bool met = true;

    write_team_quotas("quotas.yaml", base.nodes, &error);
    stop_on(error);
    for (size_t i = 0; i < G_N_ELEMENTS(loads); i++) {
        struct measure measure;

        prepare(migsim,
                &(struct benchmark){"teams", base.pods, base.nodes, loads[i], .teams = TEAMS});

        double ratio = time_ratio(
            KEYS(migsim, "run", "teams.yaml"),
            KEYS(migsim, "run", "teams.yaml", "--set", "quotas={file: quotas.yaml}"), 3, &measure);

        g_unlink("teams.csv");
        print_row(FORMATTED("%g%% load", 100 * loads[i]), measure, base.pods);
        met &= print_target(
            ratio <= 2.5, "a pod costs at most 2.5 times as much as without quotas (%.2f)", ratio);
    }
    return met;
}

#define FOUR_WAY                                                                                   \
    "{sharing: {timeSlicing: {resources: [{name: 1g.10gb, replicas: 4}, "                          \
    "{name: 1g.20gb, replicas: 4}, {name: 2g.20gb, replicas: 4}, {name: 3g.40gb, replicas: 4}, "   \
    "{name: 4g.40gb, replicas: 4}, {name: 7g.80gb, replicas: 4}]}}}"

static bool measure_features(const char *migsim)
{
    static const struct {
        const char *label;
        const char *setting;
    } features[] = {
        /* The nodes at the start are those of the benchmark. The load leaves some to give back. */
        {"an autoscaled group", "cluster.h100.autoscale={min: 0, max: 1200}"},
        {"four-way time-slicing", "cluster.h100.plugin_config=" FOUR_WAY}};
    bool met = true;

    for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
        struct measure measure;
        double ratio = time_ratio(KEYS(migsim, "run", "base.yaml"),
                                  KEYS(migsim, "run", "base.yaml", "--set", features[i].setting),
                                  REPEATS, &measure);

        print_row(features[i].label, measure, base.pods);
        met &= print_target(ratio <= 2.5, "a pod costs at most 2.5 times as much (%.2f)", ratio);
    }
    return met;
}

static double time_sweep(const char *migsim, const char *jobs)
{
    g_autofree char *directory = g_mkdtemp(g_strdup("sweep-XXXXXX"));
    double seconds =
        time_process(KEYS(migsim, "sweep", "base-generated.yaml", "--set",
                          "sweep={cluster.h100.count: {from: 1000, to: 1110, step: 10}}", "--out",
                          directory, "--jobs", jobs))
            .seconds;

    time_process(KEYS("rm", "-r", directory));
    return seconds;
}

static bool measure_threads(const char *migsim)
{
    struct measure speedups[3];

    for (size_t i = 0; i < G_N_ELEMENTS(speedups); i++) {
        double alone = time_sweep(migsim, "1");

        speedups[i] = (struct measure){.seconds = alone / time_sweep(migsim, "2")};
    }

    double speedup = median_of(speedups, G_N_ELEMENTS(speedups)).seconds;

    return print_target(speedup >= 1.8,
                        "a sweep of 12 points: 1.8 times as fast on two threads (%.2f)", speedup);
}

static bool measure_rest(const char *migsim)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(GError) error = NULL;
    struct measure scan;
    double speedup = time_ratio(KEYS(migsim, "run", "base.yaml"), KEYS(self, "--scan"), 1, &scan);

    time_median("best-fit on generated pods", REPEATS, base.pods,
                KEYS(migsim, "run", "base-generated.yaml"));
    print_row("best-fit by plain scan", scan, base.pods);
    write_pod_list(&error);
    stop_on(error);

    struct measure list =
        time_median("reading a 200 MB pod list", 3, 0, KEYS(migsim, "convert", "pods.json"));
    bool met = print_target(prints_file(KEYS(migsim, "run", "base.yaml", "--json"), "scan.json"),
                            "best-fit and its scan give the same result");

    g_unlink("pods.json");
    met &= print_target(speedup >= 10, "best-fit: 10 times the plain scan (%.1f)", speedup);
    return print_target(list.seconds < 3 && list.megabytes < 100,
                        "the pod list: under 3 s and 100 MB") &&
           met;
}

/* `convert` parses the file once and reads its pods, which is the least that a loader can do. */
static bool measure_status(const char *migsim)
{
    g_autoptr(GError) error = NULL;
    struct measure status;

    write_cluster_dump(&error);
    stop_on(error);

    double ratio = time_ratio(KEYS(migsim, "convert", CLUSTER_DUMP),
                              KEYS(migsim, "status", CLUSTER_DUMP), 3, &status);

    g_unlink(CLUSTER_DUMP);
    print_row("status of 5,000 nodes", status, 0);
    return print_target(ratio <= 2 && status.megabytes < 500,
                        "status: at most twice as long as reading the file (%.2f), in under 500 MB",
                        ratio);
}

static const struct {
    const char *name;
    const char *title;
    bool (*measure)(const char *migsim);
} sections[] = {
    {"policies", "the benchmark, by policy", measure_policies},
    {"scale", "best-fit, with one thing changed", measure_scale},
    {"features", "best-fit, with one feature more", measure_features},
    {"backfill", "best-fit behind the backfill queue", measure_backfill},
    {"quotas", "best-fit, with teams under fair sharing", measure_quotas},
    {"varied", "100,000 varied pods", measure_varied},
    {"month", "all features at once", measure_month},
    {"log", "the pod log", measure_pod_log},
    {"threads", "a sweep", measure_threads},
    {"inputs", "other inputs, and the naive twin", measure_rest},
    {"status", "a cluster's dump", measure_status},
};

/* With no names, all sections. */
static int benchmark(const char *migsim, const char *const *names)
{
    bool met = true;

    for (const char *const *name = names; *name; name++) {
        size_t at = 0;

        while (at < G_N_ELEMENTS(sections) && !g_str_equal(sections[at].name, *name))
            at++;
        if (at == G_N_ELEMENTS(sections))
            stop_on(g_error_new(G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                                "there is no section %s; see docs/performance.md", *name));
    }
    prepare(migsim, &base);
    printf("%s (synthetic) on %s\n%-32s %8s %10s %8s\n", COUNTED(base.pods, "pod"),
           COUNTED(base.nodes, "node"), "", "time", "pods/s", "memory");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (*names && !g_strv_contains(names, sections[i].name))
            continue;
        printf("\n%s: %s\n", sections[i].name, sections[i].title);
        met &= sections[i].measure(migsim);
    }
    return met ? 0 : 1;
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], "--scan"))
        return replay_by_scan();

    g_autofree char *self = g_canonicalize_filename(argv[0], NULL);
    g_autofree char *build = g_path_get_dirname(self);
    g_autofree char *migsim = g_build_filename(build, "migsim", NULL);
    g_autofree char *work = g_build_filename(build, "speed", NULL);

    if (g_mkdir_with_parents(work, 0777) != 0 || g_chdir(work) != 0)
        stop_on(g_error_new(G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot work in %s", work));
    return benchmark(migsim, (const char *const *)argv + 1);
}
