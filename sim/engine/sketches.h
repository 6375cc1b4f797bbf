/* A sketch of each plain node that is in full service, and their sums by type. With them most
 * changes to a node cost an outlook next to nothing. */
#ifndef SIM_ENGINE_SKETCHES_H
#define SIM_ENGINE_SKETCHES_H

#include "policies/change_log.h"
#include "policies/sketch.h"
#include "sim/cause.h"

struct sketched_node {
    struct sketch sketch;
    bool is_plain;
    uint32_t type;
};

struct sketch_sum {
    int32_t spare[SKETCH_SLOTS];
    int32_t slices[SKETCH_SUMS];
};

struct sketches {
    const struct mig_cluster *cluster;
    /* For each node, what keeps it from serving in full, or NO_CAUSE. */
    const enum cause *obstacles;
    struct sketched_node *nodes;
    struct sketch_sum *sums;
    /* Leaves out changes from a plain node with no device to give to another such. */
    struct change_log notable;
};

struct sketches *sketches_create(const struct mig_cluster *cluster, const enum cause *obstacles);
void sketches_destroy(struct sketches *sketches);

/* Call it for every node at first, and then for each that has changed. */
void sketches_refresh(void *sketches, uint32_t node);

#endif
