/* The GPUs and instances of a node as claims see them: from its ResourceSlices, or else as NVIDIA's
 * DRA driver would publish them. */
#ifndef TRACES_KUBE_DRA_DEVICE_SETS_H
#define TRACES_KUBE_DRA_DEVICE_SETS_H

#include "traces/loader/loader.h"

/* Nodes whose devices are alike share one set, since the library takes nodes with different sets
 * for different kinds of node. */
struct device_set {
    struct mig_slices slices;
    const struct value **descriptions; /* Each device as a ResourceSlice lists it. */
    const struct mig_model *model;
};

const GPtrArray *device_sets_all(const struct loader *loader);

/* NULL if the node has no DRA driver for its GPUs. */
const struct device_set *device_set_of(const struct mig_node_spec *node);

/* Find a device, by the name that a claim records, among those that a node has. */
bool device_set_locate(const struct loader *loader, const struct mig_node_spec *node,
                       const char *name, struct mig_device *device);

/* Give each node that has slices the GPUs that they describe; make the node if there is none. */
bool slices_apply(struct loader *loader, GError **error);

/* Give the nodes from `first` on the slices that NVIDIA's driver would publish for their GPUs. */
void slices_publish(struct loader *loader, guint first);
void slices_publish_node(struct loader *loader, struct mig_node_spec *node);

#endif
