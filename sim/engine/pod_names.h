/* Which pod holds each name, as the API server keeps track of it. */
#ifndef SIM_ENGINE_POD_NAMES_H
#define SIM_ENGINE_POD_NAMES_H

#include "sim/compiled/compiled.h"

/* NULL if no two pods want one name. The other functions accept that. */
struct pod_names *pod_names_create(const struct compiled *compiled, const GArray *pods);
void pod_names_destroy(struct pod_names *names);

/* False if another pod has the name. */
bool pod_names_claim(struct pod_names *names, uint32_t pod);
void pod_names_free(struct pod_names *names, uint32_t pod);

#endif
