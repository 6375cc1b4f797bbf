/* The speed benchmark: a million pods from a CSV file on 8,000 dynamic H100s, under best-fit.
 * It times whole processes, one core each: migsim, and the same replay with the plain-scan oracle.
 */
#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench/comparison.h"
#include "policies/oracle/scan.h"

#define PODS 1000000
#define NODES 1000
#define LOAD 0.85
#define MEAN_SECONDS 3600
#define MOST_CPUS 16
#define REPEATS 5

#define TARGET_PODS_PER_SECOND 1e6
#define TARGET_SPEEDUP 10
#define TARGET_MEGABYTES 200

static const struct {
    const char *profile;
    unsigned weight;
    unsigned slices;
} mix[] = {{"1g.10gb", 8, 1}, {"1g.20gb", 1, 2}, {"2g.20gb", 4, 2},
           {"3g.40gb", 4, 4}, {"4g.40gb", 1, 4}, {"7g.80gb", 2, 8}};

struct measure {
    double seconds;
    double megabytes;
};

static void stop_on(const GError *error)
{
    if (error) {
        (void)fprintf(stderr, "speed-benchmark: %s\n", error->message);
        exit(2);
    }
}

static void write_scenarios(void)
{
    g_autofree char *cluster =
        g_strdup_printf("cluster: [{name: h100, count: %d, gpu: H100-SXM5-80GB, gpus: 8, cpu: 384, "
                        "mig: dynamic}]\n",
                        NODES);
    g_autofree char *replay =
        g_strconcat(cluster, "workload: [{file: trace.csv}]\npolicies: [best-fit]\n", NULL);
    g_autoptr(GString) source = g_string_new(cluster);
    g_autoptr(GError) error = NULL;
    double weights = 0;
    double slices = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(mix); i++) {
        weights += mix[i].weight;
        slices += mix[i].weight * mix[i].slices;
    }
    g_string_append_printf(
        source,
        "workload:\n- generate:\n    name: pod\n    count: %d\n    arrivals: {poisson: %.9g}\n"
        "    duration: {lognormal: {mean: %d, sigma: 1.5}}\n    mix:\n",
        PODS, LOAD * NODES * 8 * 8 / (slices / weights) / MEAN_SECONDS, MEAN_SECONDS);
    for (size_t i = 0; i < G_N_ELEMENTS(mix); i++)
        for (int cpus = 1; cpus <= MOST_CPUS; cpus++)
            g_string_append_printf(source, "    - {weight: %u, requests: {%s: 1, cpu: %d}}\n",
                                   mix[i].weight, mix[i].profile, cpus);
    if (g_file_set_contents("source.yaml", source->str, -1, &error))
        g_file_set_contents("replay.yaml", replay, -1, &error);
    stop_on(error);
}

static struct measure time_process(const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    gint64 start_us = g_get_monotonic_time();
    struct rusage usage;
    GPid child = 0;
    int status = 0;

    g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                  NULL, NULL, &child, &error);
    stop_on(error);
    if (wait4(child, &status, 0, &usage) != child || status != 0)
        stop_on(g_error_new(G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "%s %s failed", argv[0], argv[1]));
    return (struct measure){(double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC,
                            (double)usage.ru_maxrss * 1024 / 1e6};
}

/* What `migsim run` does, with only the search for a node exchanged. */
static int replay_by_scan(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Scenario) scenario = scenario_load("replay.yaml", NULL, &error);

    stop_on(error);
    g_array_index(scenario->policies, struct policy_choice, 0).placement = &scan_best_fit;

    g_autoptr(GArray) runs = comparison_run(
        &(struct comparison){.scenario = scenario, .first_seed = 1, .seed_count = 1, .threads = 1},
        &error);

    stop_on(error);
    results_warn(runs, scenario->loader->warnings);

    g_autofree char *json = results_to_json(scenario, runs);

    g_file_set_contents("scan.json", json, -1, &error);
    stop_on(error);
    return 0;
}

static bool same_contents(const char *a, const char *b)
{
    g_autofree char *first = NULL;
    g_autofree char *second = NULL;

    return g_file_get_contents(a, &first, NULL, NULL) &&
           g_file_get_contents(b, &second, NULL, NULL) && g_str_equal(first, second);
}

static int by_time(const void *a, const void *b)
{
    double first = ((const struct measure *)a)->seconds;
    double second = ((const struct measure *)b)->seconds;

    return (first > second) - (first < second);
}

static bool report(const char *what, bool met)
{
    printf("%-6s %s\n", met ? "met" : "MISSED", what);
    return met;
}

static bool benchmark(const char *self, const char *migsim)
{
    struct measure runs[REPEATS];

    write_scenarios();
    time_process(KEYS(migsim, "convert", "source.yaml", "--output", "trace.csv"));
    for (size_t i = 0; i < REPEATS; i++)
        runs[i] = time_process(KEYS(migsim, "run", "replay.yaml", "--jobs", "1", "--out", "."));
    qsort(runs, REPEATS, sizeof *runs, by_time);

    struct measure median = runs[REPEATS / 2];
    struct measure scan = time_process(KEYS(self, "--scan"));

    printf("%s (synthetic) on %s, best-fit, whole process\n", COUNTED(PODS, "pod"),
           COUNTED(NODES, "node"));
    printf("migsim      %6.2f s  %5.2f M pods/s  %4.0f MB  (median of %d: %.2f to %.2f s)\n",
           median.seconds, PODS / median.seconds / 1e6, median.megabytes, REPEATS, runs[0].seconds,
           runs[REPEATS - 1].seconds);
    printf("plain scan  %6.2f s  %5.2f M pods/s  %4.0f MB  (%.1f times as long)\n\n", scan.seconds,
           PODS / scan.seconds / 1e6, scan.megabytes, scan.seconds / median.seconds);

    bool met = report("the same result from both", same_contents("result.json", "scan.json"));

    met &= report("1 M pods/s", PODS / median.seconds >= TARGET_PODS_PER_SECOND);
    met &= report("10 times the plain scan", scan.seconds >= TARGET_SPEEDUP * median.seconds);
    met &= report("under 200 MB", median.megabytes < TARGET_MEGABYTES);
    return met;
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
    return benchmark(self, migsim) ? 0 : 1;
}
