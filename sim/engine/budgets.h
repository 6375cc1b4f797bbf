/* How many evictions each PodDisruptionBudget allows, as the disruption controller works it out. */
#ifndef SIM_ENGINE_BUDGETS_H
#define SIM_ENGINE_BUDGETS_H

#include "sim/engine/state.h"

/* Watches the engine. NULL if the workload has no budgets. Free it with g_free(). */
struct budgets *budgets_create(struct engine *engine);

/* Always up to date. A tenant's tag must be its pod_record. NULL for NULL. */
const struct mig_budgets *budgets_allowed(const struct budgets *budgets);

#endif
