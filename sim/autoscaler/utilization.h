/* How full a node is, as cluster-autoscaler judges it. */
#ifndef SIM_AUTOSCALER_UTILIZATION_H
#define SIM_AUTOSCALER_UTILIZATION_H

#include "sim/engine/state.h"

/* What a node's pods have asked for. */
struct load {
    int64_t pods;
    int64_t units;
    int64_t gpus; /* Of nvidia.com/gpu. */
    int64_t cpu_milli;
    int64_t memory_bytes;
};

/* How many nvidia.com/gpu the pod asks for. No other resource is a GPU to cluster-autoscaler. */
uint32_t gpus_asked(const struct mig_pod *pod);

/* The most load with which this node, which must be empty and in service, is still underused. */
struct load underuse_limit(const struct mig_cluster *cluster, uint32_t node, double threshold);

static inline bool load_is_within(const struct load *load, const struct load *limit)
{
    return load->units <= limit->units && load->gpus <= limit->gpus &&
           load->cpu_milli <= limit->cpu_milli && load->memory_bytes <= limit->memory_bytes;
}

#endif
