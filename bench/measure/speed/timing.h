/* Times whole processes. One that fails ends the program. */
#ifndef BENCH_MEASURE_SPEED_TIMING_H
#define BENCH_MEASURE_SPEED_TIMING_H

#include <stddef.h>

#define REPEATS 5 /* At most. */

struct measure {
    double seconds;
    double megabytes;
};

struct measure time_process(const char *const *argv);
struct measure median_of(struct measure *runs, size_t count); /* By time. */

/* `pods` is 0 for a step that replays none. */
void print_row(const char *label, struct measure measure, double pods);
struct measure time_median(const char *label, size_t repeats, double pods, const char *const *argv);

/* The machine's speed drifts, so each run is divided by a run of `reference` just before it.
 * Returns the median of those ratios, and puts the median run into `out`. */
double time_ratio(const char *const *reference, const char *const *argv, size_t repeats,
                  struct measure *out);

#endif
