/* What one pod or claim holds on a node. It does not depend on the numbers of nodes, and does not
 * change, so a new model can be filled from the holdings on another thread. */
#ifndef SERVE_MODEL_HOLDING_H
#define SERVE_MODEL_HOLDING_H

#include <glib.h>

#include "migpolicy/cluster.h"

struct holding {
    GRefString *demand; /* A pod's demand_key(), or NULL for a claim. */
    char *node;
    GStrv names;                /* Of the devices of a claim, or of a pod's claims; or NULL. */
    struct mig_device *devices; /* Those that the policy chose for a pod; NULL if it did not. */
    uint32_t device_count;
    bool is_maybe; /* The pod may as well be on another node, so the policy is not told of it. */
};

/* It copies what it is given. `chosen` may be NULL. */
struct holding *holding_create(GRefString *demand, const char *node, char *const *names,
                               const struct mig_decision *chosen);
struct holding *holding_acquire(struct holding *holding);
void holding_release(struct holding *holding);

enum holding_step {
    HOLDING_TAKEN,
    /* The pod's claims have holdings of their own, since they can outlast it. */
    HOLDING_HANDED_OVER,
    HOLDING_ENDED,
};

struct holding_change {
    struct holding *holding;
    enum holding_step step;
};

#endif
