/* Another MIG layout on one node that would let a pod start, and disturbs the fewest pods. */
#ifndef SIM_STATUS_ADVICE_LAYOUT_H
#define SIM_STATUS_ADVICE_LAYOUT_H

#include "sim/status/remedy.h"

/* Only for a single pod that asks the device plugin for GPUs or instances. */
void advise_of_layout(struct status *status, struct remedy *remedy);

#endif
