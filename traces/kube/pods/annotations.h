/* What a pod's annotations and labels ask of GPUs, and what they record of the GPUs that it got. */
#ifndef TRACES_KUBE_PODS_ANNOTATIONS_H
#define TRACES_KUBE_PODS_ANNOTATIONS_H

#include "traces/requests/shape_draft.h"

/* On a reservation pod of KAI's, from a source that has lost the parts for which it stands. */
#define ANNOTATION_KEEPS_GPU "migsim/keeps-gpu"

/* Call it once the draft has the containers' wants. */
bool pod_annotations_read(struct loader *loader, const struct value *pod, struct shape_draft *draft,
                          GError **error);

/* Set the draft's `held`, in `scratch`, if the pod's scheduler has recorded its GPUs. Call it once
 * the draft has all its wants. */
void held_gpus_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                    struct shape_draft *draft);

#endif
