/* The devices that kubelet and NVIDIA's device plugin give a pod on its node. */
#ifndef POLICIES_KUBE_DEVICE_PLUGIN_H
#define POLICIES_KUBE_DEVICE_PLUGIN_H

#include "migpolicy/policy.h"

bool device_plugin_allocate(struct mig_context *context, const struct mig_pod *pod,
                            struct mig_decision *decision, bool packed);

/* The NVIDIA device plugin's choice among whole GPUs: divide the free ones into groups of the size
 * wanted so that the groups' links add up to the most, and take the best group. */
struct aligned_request {
    const uint16_t *pair_scores; /* [gpu][gpu] */
    unsigned gpu_count;
    const uint16_t *available; /* Their order breaks ties. */
    unsigned available_count;
    uint32_t must_include; /* A mask of GPUs. */
    unsigned size;
};

/* A mask of `size` GPUs, or 0 if there is no answer. Where the real plugin panics, because a group
 * that is short of GPUs scores highest, this gives the best full group. */
uint32_t aligned_choose(const struct aligned_request *request);

#endif
