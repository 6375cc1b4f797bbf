/* Builds a scenario's cluster, and compiles a workload for it: its requests, gangs and categories,
 * and which pods could ever run. */
#ifndef SIM_COMPILED_COMPILE_H
#define SIM_COMPILED_COMPILE_H

#include "sim/compiled/compiled.h"

struct compiled *compiled_create(const struct scenario *scenario, const GArray *pods,
                                 GError **error);

#endif
