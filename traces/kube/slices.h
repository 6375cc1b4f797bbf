/* The devices that the NVIDIA DRA driver publishes: read from ResourceSlices, or, for a node group,
 * written as the driver would write them. */
#ifndef TRACES_KUBE_SLICES_H
#define TRACES_KUBE_SLICES_H

#include "traces/loader.h"

/* One for all nodes whose devices are alike. */
struct device_set {
    struct mig_slices slices;
    const struct value **descriptions; /* Each device's `attributes` and `capacity`. */
    const char *signature;
};

bool slices_keep(struct loader *loader, const struct value *object, GError **error);

/* Give each node that has slices the GPUs that they describe; make the node if there is none. */
bool slices_apply(struct loader *loader, GError **error);

/* Give the nodes from `first` on, which are a node group's, the slices of their GPUs. */
void slices_publish(struct loader *loader, guint first);
void slices_publish_node(struct loader *loader, struct mig_node_spec *node);

/* For both: the set of these devices, made if it is new. `signature` must spell them out. */
const struct device_set *device_set_intern(struct loader *loader, const char *signature,
                                           const GArray *devices, const GPtrArray *descriptions);
const struct device_set *device_set_find(const struct loader *loader, const char *signature);

#endif
