/* What keeps a pod off the nodes, in sentences that name the resource, the taint and the node. */
#ifndef SIM_STATUS_SHORTAGE_H
#define SIM_STATUS_SHORTAGE_H

#include "sim/status/status.h"

/* For `together` pods like this one, which do not fit now and have this cause.
 * `needs` spares repeated work: an empty table at first, with text keys that it frees. Returns the
 * group's `detail`. */
const char *shortage_describe(const struct status *status, GHashTable *needs,
                              const struct mig_pod *pod, uint32_t together, enum cause cause,
                              GString *text);

#endif
