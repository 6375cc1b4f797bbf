/* Synthetic workloads: arrivals, durations and a mix of requests, drawn from a seed. */
#ifndef TRACES_SYNTHETIC_GENERATOR_H
#define TRACES_SYNTHETIC_GENERATOR_H

#include "traces/loader/loader.h"

enum arrival_kind {
    ARRIVALS_POISSON,
    ARRIVALS_BURSTY,
    ARRIVALS_DAILY,
};

struct arrival_process {
    enum arrival_kind kind;
    double rate;        /* Pods per second, in the long run. */
    double burst_size;  /* The mean number of pods in a burst. */
    int64_t within_ms;  /* A burst's pods are spread over this long. */
    double amplitude;   /* The daily swing, as a share of `rate`. */
    int64_t peak_at_ms; /* The busiest time of day. */
};

enum duration_kind {
    DURATIONS_FIXED,
    DURATIONS_EXPONENTIAL,
    DURATIONS_LOGNORMAL,
    DURATIONS_PARETO,
};

struct duration_distribution {
    enum duration_kind kind;
    int64_t scale_ms; /* The mean; for Pareto the minimum is derived from it unless given. */
    bool scale_is_minimum;
    double spread; /* Lognormal's sigma, or Pareto's shape. */
    int64_t most_ms;
};

struct generator {
    struct location at;
    const char *name;
    uint32_t count;
    struct arrival_process arrivals;
    struct duration_distribution durations;
    size_t mix_count;
    double *weights;
    uint32_t *shapes;
};

/* `number` counts the scenario's generators from 0; it tells their default names apart. */
struct generator *generator_read(struct loader *loader, const struct value *spec, unsigned number,
                                 GError **error);

/* Append the pods. Generators with different `stream`s draw independently from one seed. */
bool generator_run(const struct generator *generator, uint64_t seed, unsigned stream, GArray *pods,
                   GError **error);

#endif
