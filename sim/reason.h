/* Why a pod did not start, in words. */
#ifndef SIM_REASON_H
#define SIM_REASON_H

#include "sim/history.h"

#define REASON_SIZE 4096

/* For a pod that is pending, never fits or was rejected. `empty` is a testbed of the same pods that
 * nothing has run on. Pods of one shape and state have one reason. Free it with g_free(). */
char *reason_for_pod(const struct history *history, const struct testbed *empty, uint32_t pod);

/* The same for the pod log, in the words of the placement policy if it has any. */
char *reason_for_log(const struct history *history, const struct testbed *empty, uint32_t pod);

#endif
