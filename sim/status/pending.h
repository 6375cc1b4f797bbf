/* Why each Pending pod of a cluster waits. */
#ifndef SIM_STATUS_PENDING_H
#define SIM_STATUS_PENDING_H

#include "sim/status/status.h"

/* Fill `pending` and `groups`. The residents must have been settled. */
void pending_judge(struct status *status, const GArray *pods);

#endif
