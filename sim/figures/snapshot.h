/* A look at the cluster at evenly spaced instants of a run, and at its pods afterwards. */
#ifndef SIM_FIGURES_SNAPSHOT_H
#define SIM_FIGURES_SNAPSHOT_H

#include "migpolicy/cluster.h"

struct outcomes;

struct snapshot {
    unsigned number;
    const struct mig_cluster *cluster;
    double allocation;
    double fragmentation;
};

struct snapshots {
    unsigned count; /* One in the middle of each of so many equal parts. */
    void (*take)(void *data, const struct snapshot *snapshot);
    void *data;
    int64_t span_ms[2]; /* Zeros mean the run's window. */
    void (*conclude)(void *data, const struct outcomes *outcomes); /* May be NULL. */
};

#endif
