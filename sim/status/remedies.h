/* Works out the remedies of a status. */
#ifndef SIM_STATUS_REMEDIES_H
#define SIM_STATUS_REMEDIES_H

#include "sim/status/status.h"

/* Set `remedy` in each Pending pod that lacks room. */
void remedies_find(struct status *status);

#endif
