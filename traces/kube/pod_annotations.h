/* What a pod asks of GPUs outside its containers' resources. */
#ifndef TRACES_KUBE_POD_ANNOTATIONS_H
#define TRACES_KUBE_POD_ANNOTATIONS_H

#include "traces/pods/shape_draft.h"

/* On a reservation pod of KAI's, from a source that has lost the parts for which it stands. */
#define ANNOTATION_KEEPS_GPU "migsim/keeps-gpu"

/* Call it once the draft has the containers' wants. */
bool pod_annotations_read(struct loader *loader, const struct value *pod, struct shape_draft *draft,
                          GError **error);

#endif
