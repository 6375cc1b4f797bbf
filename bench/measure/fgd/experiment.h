/* The experiment of the FGD paper on one trace, beside the published figures. */
#ifndef BENCH_MEASURE_FGD_EXPERIMENT_H
#define BENCH_MEASURE_FGD_EXPERIMENT_H

#include "sim/run/replay.h"

#define FGD_TRACES 17
#define FGD_POLICIES 6 /* Random is the first, and FGD the last. */
#define FGD_FIRST_SEED 42
#define FGD_SEEDS 10

extern const char *const fgd_traces[FGD_TRACES + 1];
extern const char *const fgd_policies[FGD_POLICIES];

/* Allocation in percent, at 100% and 130% of arrived demand. */
struct fgd_points {
    double at_100;
    double at_130;
};

struct fgd_published {
    struct fgd_points runs[FGD_TRACES][FGD_POLICIES][FGD_SEEDS];
};

bool fgd_published_read(const char *path, struct fgd_published *out, GError **error);

/* `directory` has Alibaba's 2023 lists. The scenario has the six policies, and then least-loss. */
struct scenario *fgd_scenario_load(const char *directory, size_t trace, GError **error);

/* `eight_gpu_pods` gets how many of those were placed; it may be NULL. */
bool fgd_experiment_run(const struct scenario *scenario, size_t policy, uint64_t seed,
                        struct fgd_points *out, unsigned *eight_gpu_pods, GError **error);

#endif
