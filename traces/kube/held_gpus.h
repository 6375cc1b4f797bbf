/* Which pods of a dump lie on the same GPU. Left to the policy they might be spread otherwise, and
 * then not all of them would fit. */
#ifndef TRACES_KUBE_HELD_GPUS_H
#define TRACES_KUBE_HELD_GPUS_H

#include "traces/pods/shape_draft.h"

/* Set the draft's `held`, in `scratch`, if the pod's scheduler has recorded its GPUs. Call it once
 * the draft has all its wants. */
void held_gpus_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                    struct shape_draft *draft);

#endif
