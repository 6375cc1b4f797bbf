/* How near a node comes to supplying a request: what it takes to say why a pod waits.
 * Selectors, taints, the node's service, CPU and memory play no part. */
#ifndef MIGPOLICY_SUPPLY_H
#define MIGPOLICY_SUPPLY_H

#include "migpolicy/cluster.h"

/* How much is free for one want, even if it is split into pieces too small to use. The amounts of
 * several nodes can be added, and compared with mig_want_amount(). */
struct mig_want_supply {
    int64_t by_memory;
    int64_t by_compute;
    int64_t as_other_profiles; /* Free in fixed layouts that do not serve it. */
};

/* The counts are of pods. If a request has several wants, a count above 1 is an upper bound. */
struct mig_supply {
    uint32_t pods;             /* So many could have their devices now. */
    uint32_t pods_if_repaired; /* The same if no GPU were withheld. */
    uint32_t pods_by_size;     /* The same if an instance could start at any slice. */
    uint32_t room;             /* What pod slots and counted resources allow. */
    int64_t free_units;        /* Of the GPUs that are not withheld, if their model would do. */
    struct mig_want_supply wants[MIG_MAX_WANTS];
};

/* Of `out->wants`, only as many as the request has are set. */
void mig_node_supply(const struct mig_cluster *cluster, const struct mig_request *request,
                     uint32_t node, struct mig_supply *out);

int64_t mig_want_amount(const struct mig_want *want);

/* The least that the request's devices weigh on any type of node, in GPU units. */
int64_t mig_request_units(const struct mig_cluster *cluster, const struct mig_request *request);

/* Do the node's labels, taints and GPU model let the request use it, in service or not? */
bool mig_request_permits(const struct mig_request *request, uint32_t node);

/* Is the node in service for the request, as well? */
bool mig_request_allows(const struct mig_request *request, uint32_t node);

#endif
