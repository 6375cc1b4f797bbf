/* Tries out the removal of nodes, one after the other: may their pods be evicted, and do they fit
 * elsewhere? What one removal moves stays moved for those that follow. */
#ifndef SIM_AUTOSCALER_DRAIN_H
#define SIM_AUTOSCALER_DRAIN_H

#include "sim/autoscaler/pool.h"

enum drain_result {
    DRAIN_WORKS,
    DRAIN_FAILS,
    DRAIN_FAILS_FOR_NOW, /* A pod's protection will run out. */
};

struct drain *drain_create(const struct pool *pool);

/* `minds_peers` may be false if no pod that will be moved does. */
void drain_begin(struct drain *drain, bool minds_peers);
enum drain_result drain_try(struct drain *drain, uint32_t node);
void drain_end(struct drain *drain); /* The cluster is as it was at the beginning. */

#endif
