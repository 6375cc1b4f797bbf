/* The time that dynamic GPUs spend on creating and destroying instances and on switching MIG mode.
 * A GPU does one thing at a time, and a pod that needs it waits its turn. */
#ifndef SIM_ENGINE_GPU_WORK_H
#define SIM_ENGINE_GPU_WORK_H

#include "sim/engine/state.h"

#define AT_ONCE INT64_C(-1)

/* NULL if none of it takes time. */
struct gpu_work *gpu_work_create(const struct engine *engine);

/* Make the instances of a pod that its kubelet has accepted, and return when they will be ready;
 * that may be in the past. With AT_ONCE for the time, they are there already. */
int64_t gpu_work_prepare(struct gpu_work *work, const struct mig_decision *held, int64_t now_ms);

/* After a release: destroy the instances that no pod uses any more. */
void gpu_work_clean_up(struct gpu_work *work, const struct mig_decision *held, int64_t now_ms);

#endif
