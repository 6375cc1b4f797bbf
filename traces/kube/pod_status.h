/* What a recorded pod's status says: when things happened to it, and why it does not run. */
#ifndef TRACES_KUBE_POD_STATUS_H
#define TRACES_KUBE_POD_STATUS_H

#include "traces/pods/trace.h"

bool pod_has_completed(const struct value *pod);

/* A pod that has not completed ends at its deletionTimestamp, if it has one. */
bool pod_times_read(const struct value *pod, struct recorded_times *times, GError **error);

/* Why the scheduler turns it away whatever room there is, or NULL. The text lasts as `pod` does. */
const char *pod_volume_trouble(const struct value *pod);

/* Why a bound pod's containers cannot start, such as "ImagePullBackOff", or NULL. Likewise. */
const char *pod_start_trouble(const struct value *pod);

#endif
