/* How many evictions each PodDisruptionBudget allows, as the disruption controller works it out. */
#ifndef SIM_ENGINE_BUDGETS_H
#define SIM_ENGINE_BUDGETS_H

#include "sim/engine/state.h"

/* kube-scheduler and the Eviction API differ on which budgets bear on a pod. */
enum budget_user {
    FOR_PREEMPTION,
    FOR_EVICTION,
};

/* Watches the engine, and so is always up to date. A tenant's tag must be its pod_record. NULL if
 * the workload has no budgets. */
const struct mig_budgets *budgets_create(struct engine *engine, enum budget_user user);

#endif
