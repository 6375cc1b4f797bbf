/* What a pod's own object says against evicting it. */
#ifndef TRACES_KUBE_PODS_PROTECTION_H
#define TRACES_KUBE_PODS_PROTECTION_H

#include "traces/input/value.h"
#include "traces/model/shape.h"

#define DO_NOT_DISRUPT "karpenter.sh/do-not-disrupt" /* On a pod or a node. */

/* Set the shape's `stays`, and what a move would cost it. `controller` is the reference to its
 * owner, or NULL. */
void protection_read(const struct value *pod, const struct value *controller, struct shape *shape);

/* The pod has run for so long already, which counts towards a protection that ends. */
void protection_age(struct shape *shape, int64_t age_ms);

#endif
