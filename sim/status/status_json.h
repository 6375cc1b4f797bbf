/* A cluster's status as JSON. docs/status.md defines the fields. */
#ifndef SIM_STATUS_STATUS_JSON_H
#define SIM_STATUS_STATUS_JSON_H

#include "sim/status/status.h"

char *status_json(const struct status *status); /* Free it with g_free(). */

#endif
