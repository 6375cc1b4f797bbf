/* Which pods may be moved to make room for another. Priorities and budgets are the planner's. */
#ifndef TRACES_LOADER_MOVABILITY_H
#define TRACES_LOADER_MOVABILITY_H

#include "traces/loader/loader.h"

/* No pod may be moved off this node. `reason` must last as the loader does. */
void movability_protect_node(struct loader *loader, const char *name, const char *reason);

struct movability {
    const char *stays;  /* Why not, in words that can follow "because"; NULL if it may be moved. */
    int64_t for_ms;     /* If not 0, it stays only so much longer. */
    uint32_t recreated; /* The shape of its replacement, which names no node, if it may be moved. */
};

/* For a pod of this shape that has been on this node for `held_ms` of the run, or is there in a
 * dump. Threads may call it at the same time. */
struct movability movability_of(const struct loader *loader, uint32_t shape, uint32_t node,
                                int64_t held_ms);

/* The same for cluster-autoscaler, which has rules of its own on top. */
struct movability movability_in_scale_down(const struct loader *loader, uint32_t shape,
                                           uint32_t node, int64_t held_ms);

#endif
