/* The ResourceQuotas as a dump's pods use them, and the new pods that they would refuse. */
#ifndef SIM_STATUS_NAMESPACE_LIMITS_H
#define SIM_STATUS_NAMESPACE_LIMITS_H

#include "sim/status/status.h"

/* After admissions_judge(), since a job that Kueue holds makes no pods. */
void namespace_limits_judge(struct status *status, const GArray *pods);

#endif
