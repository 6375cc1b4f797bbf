/* Counts and pending times, of all pods and by resource, team and size. */
#ifndef SIM_FIGURES_POD_FIGURES_H
#define SIM_FIGURES_POD_FIGURES_H

#include "sim/figures/outcomes.h"
#include "sim/results/result_json.h"

/* Set the result's `pods` and `by`. */
void pod_figures_compute(const struct outcomes *outcomes, struct run_result *result);

/* The waits that a loader's histories recorded. */
struct pod_figures pod_figures_recorded(const GPtrArray *intakes);

/* The members `histories` and `recorded`, if a loader has any `intakes`. */
void json_histories(yajl_gen json, const GPtrArray *intakes);

/* The interned keys under which a category's pods count, and how many those are. A pod counts once
 * under each resource that it asks for. */
size_t pod_figures_keys(const struct category *category, enum breakdown breakdown,
                        const char *keys[MIG_MAX_WANTS]);

/* Do its pods count under GPU_PODS? */
bool category_has_gpus(const struct category *category);

#endif
