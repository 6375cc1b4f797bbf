/* A Pending pod's remedy and advice as JSON. */
#ifndef SIM_STATUS_REMEDY_JSON_H
#define SIM_STATUS_REMEDY_JSON_H

#include "sim/results/json_writer.h"
#include "sim/status/status.h"

/* Write the keys `remedy` and `advice` into the pod's open map. */
void remedy_write_json(yajl_gen json, const struct status *status, const struct pending_pod *pod);

#endif
