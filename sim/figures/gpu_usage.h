/* Allocation, stranded capacity and fragmentation, integrated over time as GPUs change.
 * The sums are integers, so a figure is exact up to its last division. */
#ifndef SIM_FIGURES_GPU_USAGE_H
#define SIM_FIGURES_GPU_USAGE_H

#include "sim/engine/seams.h"

/* Time outside the result's window does not count. If that window has no end and there are late
 * strays, it is ended once the other pods have drained. It lasts as long as `compiled`. */
struct gpu_usage *gpu_usage_create(const struct compiled *compiled, struct run_result *result);

/* Its state is the usage. It also tells each category what its pods hold. */
extern const struct observer gpu_usage_observer;

struct gpu_figures gpu_usage_figures(const struct gpu_usage *usage);

struct snapshot {
    unsigned number;
    const struct mig_cluster *cluster;
    uint32_t present_gpus;
    double allocation;
    double fragmentation;
};

struct snapshot gpu_usage_snapshot(const struct gpu_usage *usage);

#endif
