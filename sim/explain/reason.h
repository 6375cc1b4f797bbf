/* Why a pod did not start, in words. Free each text with g_free(). */
#ifndef SIM_EXPLAIN_REASON_H
#define SIM_EXPLAIN_REASON_H

#include "sim/figures/outcomes.h"

/* For a pod that is in the queue, never fits or was rejected. `empty` is the same pods compiled
 * again, with nothing run. Pods of one shape and state have one reason. */
char *reason_for_pod(const struct outcomes *outcomes, const struct compiled *empty, uint32_t pod);

/* For a pod that never fits: a sentence on the slip that may be behind that, or an empty one. */
struct phrase reason_likely_slip(const struct compiled *empty, uint32_t shape);

/* The words of the placement policy if it has any, or else reason_for_pod(). */
char *reason_for_log(const struct outcomes *outcomes, const struct compiled *empty, uint32_t pod);

/* What each node says to the pod now: a line for each answer, with the nodes that give it. */
char *reason_by_node(const struct outcomes *outcomes, const struct compiled_shape *shape);

#endif
