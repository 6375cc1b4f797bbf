/* A look at the cluster at evenly spaced instants of a run's window. */
#ifndef SIM_SNAPSHOT_H
#define SIM_SNAPSHOT_H

#include "migpolicy/cluster.h"

struct snapshots {
    unsigned count; /* One in the middle of each of so many equal parts. */
    void (*take)(void *data, const struct mig_cluster *cluster);
    void *data;
};

#endif
