/* What the resources of quotas weigh in GPUs, so that they can be added up. */
#ifndef SIM_FIGURES_GPU_WEIGHT_H
#define SIM_FIGURES_GPU_WEIGHT_H

#include "sim/compiled/compiled.h"

/* The GPUs in one unit of a resource, as in `gpu.allocation`; 0 if it is no kind of GPU. `flavor`
 * may be NULL. */
double gpu_weight(const struct loader *loader, struct compiled *compiled,
                  const struct flavor *flavor, const char *resource);

#endif
