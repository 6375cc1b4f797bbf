/* Speed and peak memory of whole processes, and how the cost of a pod grows with scale. */
#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench/measure/program.h"
#include "bench/measure/speed/cluster_dump.h"
#include "bench/measure/speed/inputs.h"
#include "bench/measure/speed/team_quotas.h"
#include "bench/study/export.h"
#include "bench/study/study.h"
#include "policies/oracle/scan.h"

#define REPEATS 5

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

struct measure {
    double seconds;
    double megabytes;
};

static struct measure time_process(const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    gint64 start_us = g_get_monotonic_time();
    struct rusage usage;
    GPid child = 0;
    int status = 0;

    g_spawn_async(NULL, (char **)argv, NULL,
                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                      G_SPAWN_STDERR_TO_DEV_NULL,
                  NULL, NULL, &child, &error);
    stop_on(error);
    if (wait4(child, &status, 0, &usage) != child || status != 0)
        stop_on(g_error_new(G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "%s %s failed", argv[0], argv[1]));
    return (struct measure){(double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC,
                            (double)usage.ru_maxrss * 1024 / 1e6};
}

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

static int by_time(const void *a, const void *b)
{
    double first = ((const struct measure *)a)->seconds;
    double second = ((const struct measure *)b)->seconds;

    return THREE_WAY(first, second);
}

static struct measure median_of(struct measure *runs, size_t count)
{
    qsort(runs, count, sizeof *runs, by_time);
    return runs[count / 2];
}

/* `pods` is 0 for a step that replays none. */
static void print_row(const char *label, struct measure measure, double pods)
{
    printf("%-28s %6.2f s %10s %5.0f MB\n", label, measure.seconds,
           pods > 0 ? COUNTED((guint64)(pods / measure.seconds), "") : "", measure.megabytes);
    (void)fflush(stdout);
}

static struct measure time_median(const char *label, size_t repeats, double pods,
                                  const char *const *argv)
{
    struct measure runs[REPEATS];

    for (size_t i = 0; i < repeats; i++)
        runs[i] = time_process(argv);
    print_row(label, median_of(runs, repeats), pods);
    return median_of(runs, repeats);
}

static void prepare(const char *migsim, const struct benchmark *benchmark)
{
    g_autoptr(GError) error = NULL;

    write_benchmark_scenarios(benchmark, &error);
    stop_on(error);
    time_process(KEYS(migsim, "convert", FORMATTED("%s-generated.yaml", benchmark->name),
                      "--output", FORMATTED("%s.csv", benchmark->name)));
}

static bool measure_policies(const char *migsim)
{
    static const struct {
        const char *policy;
        guint64 pods_per_second;
    } targets[] = {{"best-fit", 1000000}, {"kube-default", 100000}, {"least-loss", 300000}};
    struct measure measures[G_N_ELEMENTS(targets)] = {0};
    bool met = true;

    for (size_t i = 0; i < mig_builtin_count(); i++) {
        const char *policy = mig_builtin_policy(i)->name;
        size_t at = 0;

        while (at < G_N_ELEMENTS(targets) && !g_str_equal(targets[at].policy, policy))
            at++;

        struct measure measure =
            time_median(policy, at < G_N_ELEMENTS(targets) ? REPEATS : 1, base.pods,
                        KEYS(migsim, "run", "base.yaml", "--policy", policy));

        if (at < G_N_ELEMENTS(targets))
            measures[at] = measure;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        met &=
            print_target(base.pods / measures[i].seconds >= (double)targets[i].pods_per_second,
                         "%s: %s/s", targets[i].policy, COUNTED(targets[i].pods_per_second, "pod"));
    return print_target(measures->megabytes < 200, "best-fit: under 200 MB") && met;
}

/* The machine's speed drifts, so each run is divided by a run of `reference` just before it. */
static double time_ratio(const char *const *reference, const char *const *argv, size_t repeats,
                         struct measure *out)
{
    struct measure runs[REPEATS];
    struct measure ratios[REPEATS];

    for (size_t i = 0; i < repeats; i++) {
        double before = time_process(reference).seconds;

        runs[i] = time_process(argv);
        ratios[i] = (struct measure){.seconds = runs[i].seconds / before};
    }
    *out = median_of(runs, repeats);
    return median_of(ratios, repeats).seconds;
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
    printf("\nbest-fit, with %d teams in %d cohorts and fair sharing\n", TEAMS, COHORTS);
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

    time_process(KEYS("/bin/rm", "-r", directory));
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

static bool measure_rest(const char *self, const char *migsim)
{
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

static bool benchmark(const char *self, const char *migsim)
{
    prepare(migsim, &base);
    printf("%s (synthetic) on %s\n%-28s %8s %10s %8s\n", COUNTED(base.pods, "pod"),
           COUNTED(base.nodes, "node"), "", "time", "pods/s", "memory");

    bool met = measure_policies(migsim);

    puts("\nbest-fit, with one thing changed");
    met &= measure_scale(migsim);
    met &= measure_features(migsim);
    met &= measure_quotas(migsim);
    putchar('\n');
    met &= measure_threads(migsim);
    met &= measure_rest(self, migsim);
    return measure_status(migsim) && met;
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
    if (argc == 2 && g_str_equal(argv[1], "status"))
        return measure_status(migsim) ? 0 : 1;
    if (argc == 2 && g_str_equal(argv[1], "quotas"))
        return measure_quotas(migsim) ? 0 : 1;
    if (argc == 2 && g_str_equal(argv[1], "features")) {
        prepare(migsim, &base);
        return measure_features(migsim) ? 0 : 1;
    }
    return benchmark(self, migsim) ? 0 : 1;
}
