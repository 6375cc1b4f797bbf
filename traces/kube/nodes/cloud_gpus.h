/* What the labels of GKE, EKS and AKS say of a node's GPUs. */
#ifndef TRACES_KUBE_NODES_CLOUD_GPUS_H
#define TRACES_KUBE_NODES_CLOUD_GPUS_H

#include "migpolicy/cluster.h"

#define GKE_LABEL(name) "cloud.google.com/gke-" name

struct cloud_gpus {
    const char *product; /* Or NULL. */
    unsigned count;      /* 0 if the labels do not say. */
    bool is_azure;
};

const char *instance_type_of(const struct mig_node_spec *node); /* Or NULL. */

struct cloud_gpus cloud_gpus_of(const struct mig_node_spec *node);

#endif
