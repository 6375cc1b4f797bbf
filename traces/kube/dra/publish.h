/* Gives a node that has no ResourceSlices those that NVIDIA's DRA driver would publish for it. */
#ifndef TRACES_KUBE_DRA_PUBLISH_H
#define TRACES_KUBE_DRA_PUBLISH_H

#include "traces/loader/loader.h"

/* Give the nodes from `first` on the slices that NVIDIA's driver would publish for their GPUs. */
void slices_publish(struct loader *loader, guint first);
void slices_publish_node(struct loader *loader, struct mig_node_spec *node);

#endif
