/* How many pods of a manifest would fit at once. */
#ifndef SIM_STATUS_TRIALS_H
#define SIM_STATUS_TRIALS_H

#include "sim/status/status.h"

/* Add an answer to `status->fits` for each file, which is tried alone. `paths` may be NULL. */
void trials_answer(struct status *status, const GArray *pods, char *const *paths);

#endif
