/* Runs a scenario under each of its policies and a range of seeds, on several threads.
 * The results, and their order, do not depend on the number of threads. */
#ifndef BENCH_COMPARISON_H
#define BENCH_COMPARISON_H

#include "bench/point.h"
#include "traces/pods/native_writer.h"

struct comparison {
    const struct scenario *scenario;
    struct seeds seeds;
    struct workers *workers;

    /* Both may be NULL. They are called on any thread, but never two at once. */
    text_sink_f *pod_log;
    void (*progress)(void *data, double share_done);
    void *data;
};

/* An array of struct run_result, by seed and then by policy. */
GArray *comparison_run(const struct comparison *comparison, GError **error);

#endif
