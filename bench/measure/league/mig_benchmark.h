/* The MIG benchmark: 60,000 synthetic pods of one instance each, which offer 100 H100s of load. The
 * figure is the fewest GPUs that keep the 99th percentile of pending time within 6 minutes. */
#ifndef BENCH_MEASURE_LEAGUE_MIG_BENCHMARK_H
#define BENCH_MEASURE_LEAGUE_MIG_BENCHMARK_H

#include "sim/figures/snapshots.h"
#include "sim/run/replay.h"

#define MIX_PROFILES 6
#define MOST_MOVES_PER_100_PODS 2.0
#define NO_GEOMETRY "no geometry" /* In place of a policy: one pool of interchangeable slices. */

struct mix {
    const char *name;
    double weights[MIX_PROFILES]; /* 1g.10gb, 1g.20gb, 2g, 3g, 4g, 7g. */
};

struct trial {
    const struct mix *mix;
    const char *policy;
    uint64_t seed;
    const char *defragment; /* The value of that key, or NULL. */
    bool limits_moves; /* A cluster that needs more than MOST_MOVES_PER_100_PODS is too small. */
    const char *queue; /* NULL for the default. */
};

/* `snapshots` may be NULL. Clear the result with run_result_clear(). Exits on an error. */
struct run_result mig_benchmark_run(struct trial trial, unsigned gpus,
                                    const struct snapshots *snapshots);

/* By bisection, as if waits fell with every GPU. It gives up at 228. */
unsigned mig_benchmark_fewest_gpus(struct trial trial);

/* The same, one GPU at a time from a guess. That spares the slow runs far below the answer. */
unsigned mig_benchmark_fewest_gpus_near(struct trial trial, unsigned guess);

#endif
