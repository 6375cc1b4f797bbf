/* Preemption under fair sharing: those with the highest share give way. */
#ifndef SIM_KUEUE_FAIR_VICTIMS_H
#define SIM_KUEUE_FAIR_VICTIMS_H

#include "sim/kueue/candidates.h"

/* On success the victims are listed, and are still off the books. */
bool find_fair_victims(struct victim_search *search);

#endif
