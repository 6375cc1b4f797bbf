/* Kueue's classic preemption: by priority, and by who is within their quota. */
#ifndef SIM_KUEUE_CLASSIC_VICTIMS_H
#define SIM_KUEUE_CLASSIC_VICTIMS_H

#include "sim/kueue/candidates.h"

/* On success the victims are listed, and are still off the books. */
bool find_classic_victims(struct victim_search *search);

#endif
