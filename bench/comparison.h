/* Runs a scenario under each of its policies and a range of seeds, on several threads.
 * The results, and their order, do not depend on the number of threads. */
#ifndef BENCH_COMPARISON_H
#define BENCH_COMPARISON_H

#include "sim/result.h"
#include "sim/scenario.h"
#include "traces/pods/native_writer.h"

struct comparison {
    const struct scenario *scenario;
    uint64_t first_seed;
    unsigned seed_count;
    unsigned threads;

    /* Both may be NULL, and both are called on the caller's thread. */
    text_sink_f *pod_log;
    void (*progress)(void *data, double share_done);
    void *data;
};

/* An array of struct run_result, by seed and then by policy. */
GArray *comparison_run(const struct comparison *comparison, GError **error);

#endif
