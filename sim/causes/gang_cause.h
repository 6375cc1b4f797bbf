/* A gang's cause is that of the part which is furthest from fitting. */
#ifndef SIM_CAUSES_GANG_CAUSE_H
#define SIM_CAUSES_GANG_CAUSE_H

#include "sim/supply/supplies.h"

/* CAUSE_QUEUE stands for "it has room", and peers play no part. `waiting` counts the waiting pods
 * by their shape's `first_alike`, and a part that has none is left out. It may be NULL. */
enum cause gang_cause(struct compiled *compiled, const struct gang *gang, struct pod_demand *parts,
                      const uint32_t *waiting);

/* The same for all gangs that differ from this one only in their parts' sizes, from `least` up to
 * `most`. NO_CAUSE unless it is sure that they have the same. */
enum cause gang_common_cause(struct compiled *compiled, const struct gang *gang,
                             struct pod_demand *least, struct pod_demand *most);

/* For a gang that hinges on its first part, if that lacks only CPU or memory. */
enum cause gang_cause_if_too_large(const struct gang *gang, const struct pod_demand *parts);

#endif
