#include "bench/measure/speed/timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench/measure/program.h"
#include "sim/scenario/scenario.h"

struct measure time_process(const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    gint64 start_us = g_get_monotonic_time();
    struct rusage usage;
    GPid child = 0;
    int status = 0;

    g_spawn_async(NULL, (char **)argv, NULL,
                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                      G_SPAWN_STDERR_TO_DEV_NULL,
                  NULL, NULL, &child, &error);
    stop_on(error);
    if (wait4(child, &status, 0, &usage) != child || status != 0)
        stop_on(g_error_new(G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "%s %s failed", argv[0], argv[1]));
    return (struct measure){(double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC,
                            (double)usage.ru_maxrss * 1024 / 1e6};
}

static int by_time(const void *a, const void *b)
{
    double first = ((const struct measure *)a)->seconds;
    double second = ((const struct measure *)b)->seconds;

    return THREE_WAY(first, second);
}

struct measure median_of(struct measure *runs, size_t count)
{
    qsort(runs, count, sizeof *runs, by_time);
    return runs[count / 2];
}

void print_row(const char *label, struct measure measure, double pods)
{
    printf("%-32s %6.2f s %10s %5.0f MB\n", label, measure.seconds,
           pods > 0 ? COUNTED((guint64)(pods / measure.seconds), "") : "", measure.megabytes);
    (void)fflush(stdout);
}

struct measure time_median(const char *label, size_t repeats, double pods, const char *const *argv)
{
    struct measure runs[REPEATS];

    for (size_t i = 0; i < repeats; i++)
        runs[i] = time_process(argv);
    print_row(label, median_of(runs, repeats), pods);
    return median_of(runs, repeats);
}

double time_ratio(const char *const *reference, const char *const *argv, size_t repeats,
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
