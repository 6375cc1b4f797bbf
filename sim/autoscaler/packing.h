/* Packs waiting pods, first-fit and the largest first, within a trial of the compiled cluster. */
#ifndef SIM_AUTOSCALER_PACKING_H
#define SIM_AUTOSCALER_PACKING_H

#include "sim/autoscaler/backlog.h"

struct packed_pod {
    struct waiter *waiter;
    const struct compiled_shape *shape; /* Its own, or that of one member of its gang. */
    uint32_t node;
};

struct packing {
    GArray *pods;      /* Of struct packed_pod. */
    GArray *new_nodes; /* Vacant nodes that it needs. */
    int64_t again_ms;  /* When a pod that was too young for a group no longer is, or NO_END. */
};

struct packing packing_create(struct arena *arena);

/* Place what fits on the nodes in service, and set each line's `unplaced` to the first pod that
 * does not. The pods stay until the caller's trial is rolled back. */
void pack_onto_present(const struct pool *pool, struct backlog *backlog, struct packing *out);

/* Work out which of the rest would fit with new nodes of so many groups, from `first` on. The
 * cluster is left as it was. */
void pack_onto_new(const struct pool *pool, struct backlog *backlog,
                   const struct scaled_group *first, uint32_t group_count, struct packing *out);

#endif
