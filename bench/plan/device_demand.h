/* What pods would hold of each kind of device, if none had to wait. */
#ifndef BENCH_PLAN_DEVICE_DEMAND_H
#define BENCH_PLAN_DEVICE_DEMAND_H

#include "traces/pods/pod.h"

/* For each profile that the pods before `before_ms` want of such nodes, set `out` to an array of
 * double: the device seconds that they would lack, by the devices that one node has. It is very
 * large where some pod could never fit, and never stops falling. */
void device_shortfalls(const struct shapes *shapes, const GArray *pods, int64_t before_ms,
                       const struct mig_node_spec *node, guint node_count,
                       GArray *out[MIG_WHOLE_GPU + 1]);

#endif
