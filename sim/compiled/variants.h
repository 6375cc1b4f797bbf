/* On admission a flavor's labels join a pod's selector, and its tolerations are added. So a shape
 * has a variant for each choice of flavors that its pod, or its gang, could get. */
#ifndef SIM_COMPILED_VARIANTS_H
#define SIM_COMPILED_VARIANTS_H

#include "sim/compiled/workloads.h"

/* Append the variants to the shapes, before their peers are compiled and their gangs formed. */
bool variants_add(struct compiled *compiled, GError **error);

/* The shape that a pod of the loader's `shape` has once its workload is admitted.
 * `flavors` is by pod set, and within that by resource group. */
uint32_t variants_pick(const struct compiled *compiled, uint32_t shape,
                       const struct workload_kind *kind, const uint32_t *flavors);

/* A shape can run if one of its variants can. */
void variants_sum_up(struct compiled *compiled);

#endif
