/* What a recorded pod's status says: when things happened to it, and why it does not run. */
#ifndef TRACES_KUBE_POD_STATUS_H
#define TRACES_KUBE_POD_STATUS_H

#include "traces/pods/shapes.h"
#include "traces/pods/trace.h"

bool pod_has_completed(const struct value *pod);

/* A pod that has not completed ends at its deletionTimestamp, if it has one. */
bool pod_times_read(const struct value *pod, struct recorded_times *times, GError **error);

/* Is its condition PodScheduled false? */
bool pod_is_unschedulable(const struct value *pod);

/* Give a pending pod's shape a gate, if its scheduler's message names an obstacle that migsim does
 * not model. The shape's `scheduler` must be set. The gate's text lasts as `pod` does. */
void pod_hold_if_unmodelled(const struct value *pod, struct shape *shape);

/* Why a bound pod's containers cannot start, such as "ImagePullBackOff", or NULL. Likewise. */
const char *pod_start_trouble(const struct value *pod);

#endif
