/* Works out a Node's GPUs, MIG instances and replicas from the units that it offers. */
#ifndef TRACES_KUBE_NODES_GPU_INFERENCE_H
#define TRACES_KUBE_NODES_GPU_INFERENCE_H

#include "traces/kube/nodes/offer.h"
#include "traces/loader/loader.h"

struct inference {
    struct loader *loader;
    struct offer offer;
    unsigned configured_replicas; /* Of nvidia.com/gpu by the entry's plugin_config; 1 without. */

    const struct mig_model *model;
    GArray *gpus;          /* Of struct mig_gpu_spec. The caller makes it, with zeroed elements. */
    unsigned gpu_replicas; /* These two go with the offer's `gpu` and `instances`. */
    unsigned instance_replicas[MIG_MAX_PROFILES];
    struct phrase remark; /* A warning, or why it failed. Either follows the node's name. */
};

/* Set the members from `model` on. False if the node's labels do not determine them. */
bool gpu_inference_run(struct inference *inference);

/* The same by the units alone, with made-up positions and sizes. It fails only past the limits. */
bool gpu_inference_count_units(struct inference *inference);

#endif
