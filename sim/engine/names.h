/* Who holds a name, and which pods the delete-pod events mean. */
#ifndef SIM_ENGINE_NAMES_H
#define SIM_ENGINE_NAMES_H

#include "sim/engine/state.h"

/* NULL, with an error, if an event names a pod that the workload lacks. */
struct names *names_create(const struct outcomes *outcomes, GError **error);
void names_destroy(struct names *names); /* Accepts NULL. */

/* On the pod's arrival; false if another has its name. */
bool names_claim(struct names *names, uint32_t pod);
void names_free(struct names *names, uint32_t pod);

/* Delete the pods of this name that have arrived. */
void names_delete(struct engine *engine, const char *name);

#endif
