/* Puts the bound pods of a dump on their nodes. */
#ifndef SIM_STATUS_RESIDENTS_H
#define SIM_STATUS_RESIDENTS_H

#include "sim/status/status.h"

/* Fill `status->nodes`, and commit each resident. */
bool residents_settle(struct status *status, const GArray *pods, GError **error);

/* Does the device share its GPU with others by time-slicing, or as a part of it? */
bool resident_shares_gpu(const struct mig_cluster *cluster, const struct resident *resident,
                         struct mig_device device);

#endif
