/* The speed benchmark: a million pods from a CSV file on 8,000 dynamic H100s, and the reading of a
 * large pod list. It times whole processes, on one core each. */
#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench/measure/speed_inputs.h"
#include "bench/measure/tool.h"
#include "bench/study.h"
#include "policies/oracle/scan.h"

#define REPEATS 5
#define OVERLOAD "workload.0.speedup=1.5294" /* From 85% to 130%. */

#define TARGET_PODS_PER_SECOND 1e6
#define TARGET_SPEEDUP 10
#define TARGET_MEGABYTES 200
#define TARGET_KUBE_PODS_PER_SECOND 1e5
#define TARGET_LEAST_LOSS_PODS_PER_SECOND 3e5
#define TARGET_LIST_SECONDS 3
#define TARGET_LIST_MEGABYTES 100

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
    g_autoptr(Scenario) scenario = scenario_load("replay.yaml", NULL, &error);

    stop_on(error);
    g_array_index(scenario->policies, struct policy_choice, 0) = (struct policy_choice){
        .name = "best-fit", .placement = &scan_best_fit, .allocation = &scan_best_fit};

    g_autoptr(Study) study = study_of(scenario);
    struct point *point = point_run(&(struct point_plan){.scenario = scenario,
                                                         .seeds = {1, 1},
                                                         .workers = &(struct workers){0}},
                                    &error);

    stop_on(error);
    g_ptr_array_add(study->points, point);
    results_warn(point->runs, study->warnings);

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

    return (first > second) - (first < second);
}

/* `pods` is 0 for a step that replays none. */
static struct measure time_median(const char *label, size_t repeats, double pods,
                                  const char *const *argv)
{
    struct measure runs[REPEATS];

    for (size_t i = 0; i < repeats; i++)
        runs[i] = time_process(argv);
    qsort(runs, repeats, sizeof *runs, by_time);

    struct measure median = runs[repeats / 2];

    printf("%-22s %6.2f s %10s %5.0f MB", label, median.seconds,
           pods > 0 ? COUNTED((guint64)(pods / median.seconds), "") : "", median.megabytes);
    if (repeats > 1)
        printf("   median of %zu, %.2f to %.2f s", repeats, runs[0].seconds,
               runs[repeats - 1].seconds);
    putchar('\n');
    return median;
}

static bool benchmark(const char *self, const char *migsim)
{
    g_autoptr(GError) error = NULL;

    if (write_benchmark_scenarios(&error))
        write_pod_list(&error);
    stop_on(error);
    time_process(KEYS(migsim, "convert", "source.yaml", "--output", "trace.csv"));
    printf("%s (synthetic) on %s\n%-22s %8s %10s %8s\n", COUNTED(BENCHMARK_PODS, "pod"),
           COUNTED(BENCHMARK_NODES, "node"), "", "time", "pods/s", "memory");

    struct measure best =
        time_median("best-fit", REPEATS, BENCHMARK_PODS, KEYS(migsim, "run", "replay.yaml"));
    struct measure overload = time_median("best-fit at 130% load", 3, BENCHMARK_PODS,
                                          KEYS(migsim, "run", "replay.yaml", "--set", OVERLOAD));
    struct measure scan =
        time_median("best-fit by plain scan", 1, BENCHMARK_PODS, KEYS(self, "--scan"));
    struct measure kube =
        time_median("kube-default", 3, BENCHMARK_PODS,
                    KEYS(migsim, "run", "replay.yaml", "--policy", "kube-default"));
    struct measure own = time_median("least-loss", 3, BENCHMARK_PODS,
                                     KEYS(migsim, "run", "replay.yaml", "--policy", "least-loss"));
    struct measure list =
        time_median("a 200 MB pod list", 3, 0, KEYS(migsim, "convert", "pods.json"));
    bool met = true;

    g_unlink("pods.json");
    putchar('\n');
    met &= report("best-fit and its scan give the same result",
                  prints_file(KEYS(migsim, "run", "replay.yaml", "--json"), "scan.json"));
    met &= report("best-fit: 1 M pods/s", BENCHMARK_PODS / best.seconds >= TARGET_PODS_PER_SECOND);
    met &= report(
        phrase_printf("best-fit: 10 times the plain scan (%.1f)", scan.seconds / best.seconds).text,
        scan.seconds >= TARGET_SPEEDUP * best.seconds);
    met &= report(phrase_printf("best-fit: overload at most twice the cost (%.2f)",
                                overload.seconds / best.seconds)
                      .text,
                  overload.seconds <= 2 * best.seconds);
    met &= report("best-fit: under 200 MB", best.megabytes < TARGET_MEGABYTES);
    met &= report("kube-default: 100,000 pods/s",
                  BENCHMARK_PODS / kube.seconds >= TARGET_KUBE_PODS_PER_SECOND);
    met &= report("least-loss: 300,000 pods/s",
                  BENCHMARK_PODS / own.seconds >= TARGET_LEAST_LOSS_PODS_PER_SECOND);
    met &= report("the pod list: under 3 s and 100 MB",
                  list.seconds < TARGET_LIST_SECONDS && list.megabytes < TARGET_LIST_MEGABYTES);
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
