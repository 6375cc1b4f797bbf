/* Free GPU capacity that is of no use to a GPU request drawn from the workload, kept up to date
 * node by node. Amounts are GPU units times pods; divide by fragmentation_pods() for the mean. */
#ifndef SIM_FIGURES_FRAGMENTATION_H
#define SIM_FIGURES_FRAGMENTATION_H

#include "sim/compiled/compiled.h"

struct fragmentation *fragmentation_create(const struct compiled *compiled); /* In its arena. */

uint64_t fragmentation_pods(const struct fragmentation *fragmentation); /* Those that want a GPU. */

/* The pods for which this GPU cannot supply even one device. */
uint32_t fragmentation_pods_refused(struct fragmentation *fragmentation, uint32_t type,
                                    const struct mig_gpu_status *gpu);

/* The rest: GPUs that could supply a device, to pods whose node cannot supply all of theirs. */
wide_t fragmentation_of_partial_fits(const struct fragmentation *fragmentation, uint32_t node);

/* Whether that can ever be above 0. */
bool fragmentation_has_partial_fits(const struct fragmentation *fragmentation);

static inline int64_t usable_units(const struct mig_gpu_status *gpu)
{
    return MIG_GPU_UNITS - gpu->held_units - gpu->stranded_units;
}

#endif
