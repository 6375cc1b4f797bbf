/* What a pod's annotations and labels ask of GPUs, and what they record of the GPUs that it got. */
#ifndef TRACES_KUBE_PODS_ANNOTATIONS_H
#define TRACES_KUBE_PODS_ANNOTATIONS_H

#include "traces/requests/shape_draft.h"

/* The GPU models that a pod of HAMi may and may not use. */
#define ANNOTATION_USE_TYPE "nvidia.com/use-gputype"
#define ANNOTATION_AVOID_TYPE "nvidia.com/nouse-gputype"
/* Marks a reservation pod of KAI that must keep its whole GPU, because the history does not show
 * the pods that share that GPU. */
#define ANNOTATION_KEEPS_GPU "migsim/keeps-gpu"

/* Call it once the draft has the containers' wants. */
bool pod_annotations_read(struct loader *loader, const struct value *pod, struct shape_draft *draft,
                          GError **error);

/* Left to the policy, the pods of a dump that share a GPU might be spread otherwise, and then not
 * all would fit. Set the draft's `held`, in `scratch`, if the pod's scheduler has recorded its
 * GPUs. Call it once the draft has all its wants. */
void held_gpus_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                    struct shape_draft *draft);

#endif
