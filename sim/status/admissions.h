/* Kueue as a dump shows it: what it has admitted, why the rest waits, and what it would do with
 * the pods of --fit. */
#ifndef SIM_STATUS_ADMISSIONS_H
#define SIM_STATUS_ADMISSIONS_H

#include "sim/status/status.h"

/* A pod of --fit that would be admitted gets the shape that its flavor gives it. */
void admissions_judge(struct status *status, GArray *pods);

#endif
