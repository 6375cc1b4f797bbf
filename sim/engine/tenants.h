/* The pods on each node, as the policy library wants them for preemption and for moves. */
#ifndef SIM_ENGINE_TENANTS_H
#define SIM_ENGINE_TENANTS_H

#include "sim/engine/state.h"

/* The `data` of such a tenancy. Each tenant's tag is its pod_record. */
struct tenants {
    const struct engine *engine;
    void *owner;
    GArray *list;
    bool has_recorded_starts; /* If no shape has, none needs to be loaded for it. */
};

struct mig_tenancy tenancy_create(struct engine *engine, void *owner); /* In the engine's arena. */

#endif
