/* Pods written in the scenario itself. */
#ifndef TRACES_SYNTHETIC_INLINE_PODS_H
#define TRACES_SYNTHETIC_INLINE_PODS_H

#include "traces/requests/shape_draft.h"
#include "traces/speed/traits.h"

/* The keys that inline_shape_read() looks at. */
#define SHAPE_KEYS                                                                                 \
    "requests", "priority", "gang", "node", "node_selector", "tolerations", "gpu_spec",            \
        "preempts", "namespace", "team", "queue", LIFECYCLE_KEYS, SPEED_KEYS

bool inline_shape_read(struct loader *loader, const struct value *entry, uint32_t *shape,
                       GError **error);
bool inline_pods_read(struct loader *loader, const struct value *list, GArray *pods,
                      GError **error);

#endif
