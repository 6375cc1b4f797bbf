/* Which pod holds each name, as the API server keeps track of it. */
#ifndef SIM_ENGINE_POD_NAMES_H
#define SIM_ENGINE_POD_NAMES_H

#include "sim/engine/state.h"

/* NULL if no two pods want one name. The other functions accept that. */
struct pod_names *pod_names_create(const struct engine *engine);

/* False if another pod has the name. */
bool pod_names_claim(struct pod_names *names, uint32_t pod);
void pod_names_release(struct pod_names *names, uint32_t pod);

#endif
