/* Runs a scenario's grid into a directory, with a file for each point and seed. */
#ifndef BENCH_SWEEP_SWEEP_H
#define BENCH_SWEEP_SWEEP_H

#include "bench/study/study.h"

struct sweep {
    const struct scenario *scenario;
    const char *directory;
    const char *command; /* For the report; the same for every shard. */
    struct seeds seeds;
    int64_t shard;
    int64_t shards;
    struct workers *workers;
    /* Called after each part, by one thread at a time. */
    void (*progress)(void *data, size_t done, size_t to_do);
    void *data;
};

struct sweep_tally {
    size_t parts; /* Of this shard. */
    size_t found; /* Those that an earlier run had finished. */
};

/* Every value is tried on the scenario before anything is written. */
bool sweep_run(const struct sweep *sweep, struct sweep_tally *out, GError **error);

#endif
