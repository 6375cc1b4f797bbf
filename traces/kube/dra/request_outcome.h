/* Decides whether a DRA request is for GPUs or for devices that are only counted. */
#ifndef TRACES_KUBE_DRA_REQUEST_OUTCOME_H
#define TRACES_KUBE_DRA_REQUEST_OUTCOME_H

#include "traces/kube/dra/counted_devices.h"

#define MAX_CHOICES 8 /* Kubernetes' own limit on firstAvailable. */

/* A request becomes either a want for GPUs, whose count is then above 0, or a counter of other
 * devices, whose amount is then above 0. */
struct outcome {
    struct mig_want want;
    struct mig_counter counter;
};

/* `choices` come best first. `outcome->want` starts as the want that they are to serve. */
bool request_outcome(struct loader *loader, struct counted_devices *counted,
                     const struct selection *choices, size_t count, struct outcome *outcome,
                     GError **error);

/* The name of a class's devices as an extended resource. */
const char *class_resource(const char *class);

#endif
