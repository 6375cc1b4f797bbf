#include "sim/figures/completion.h"

#include <gsl/gsl_statistics_double.h>

/* Nearest rank. Ranks must be asked for in rising order: all values before `*done` are known to be
 * no larger than the rest, so each search is shorter than the last. */
static double percentile(double *values, size_t count, size_t *done, unsigned percent)
{
    size_t place = (count * percent + 99) / 100 - 1;
    double value = gsl_stats_select(values + *done, 1, count - *done, place - *done);

    *done = place;
    return value;
}

static void measure_slowdown(const struct outcomes *outcomes, double *values,
                             struct completion_figures *figures)
{
    size_t count = 0;
    size_t done = 0;
    double sum = 0;
    double total_ms = 0;
    double alone_ms = 0;

    for (uint32_t i = outcomes->warmed_up; i < outcomes->submitted; i++) {
        int64_t duration_ms = pod_at(outcomes->pods, i)->duration_ms;

        if (outcomes_state(outcomes, i) != POD_FINISHED || duration_ms == 0)
            continue;

        double run_ms =
            (double)(outcomes->of_pod[i].is_uneven ? outcomes->uneven[i].run_ms : duration_ms);

        sum += values[count++] = run_ms / (double)duration_ms;
        total_ms += run_ms;
        alone_ms += (double)outcomes_alone_ms(outcomes, i);
    }
    if (count) {
        figures->stretch_by_sharing = total_ms / MAX(alone_ms, 1);
        figures->slowdown_mean = sum / (double)count;
        figures->slowdown_p95 = percentile(values, count, &done, 95);
    }
}

struct completion_figures completion_measure(const struct outcomes *outcomes)
{
    g_autofree double *values = g_new(double, outcomes->submitted);
    struct completion_figures figures = {0};
    wide_t total_ms = 0;
    size_t count = 0;
    size_t done = 0;

    for (uint32_t i = outcomes->warmed_up; i < outcomes->submitted; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);

        if (outcomes_state(outcomes, i) != POD_FINISHED)
            continue;

        int64_t end_ms = outcomes->of_pod[i].is_uneven
                             ? outcomes->uneven[i].end_ms
                             : outcomes->wait_end_ms[i] + pod->duration_ms;

        total_ms += end_ms - pod->arrival_ms;
        values[count++] = (double)(end_ms - pod->arrival_ms);
    }
    if (!count)
        return figures;
    figures.total_s = (double)total_ms / 1000;
    figures.mean_s = figures.total_s / (double)count;
    figures.p50_s = percentile(values, count, &done, 50) / 1000;
    figures.p95_s = percentile(values, count, &done, 95) / 1000;
    figures.p99_s = percentile(values, count, &done, 99) / 1000;
    figures.max_s = percentile(values, count, &done, 100) / 1000;
    figures.slowdown_mean = figures.slowdown_p95 = 1;
    if (outcomes->uneven)
        measure_slowdown(outcomes, values, &figures);
    return figures;
}
