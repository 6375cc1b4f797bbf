/* Reads a cluster's files, and works out its status. */
#ifndef SIM_STATUS_READING_H
#define SIM_STATUS_READING_H

#include "sim/status/status.h"

struct status *status_create(const struct state_files *files, GError **error);
void status_destroy(struct status *status); /* Accepts NULL. */

typedef struct status Status;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Status, status_destroy)

#endif
