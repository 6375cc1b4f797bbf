/* The description of a node. A field left zero means "none" or "the default". */
#ifndef MIGPOLICY_NODE_H
#define MIGPOLICY_NODE_H

#include "migpolicy/geometry.h"

#define MIG_NO_LIMIT INT64_MAX
#define MIG_MAX_GPUS_PER_NODE 1024
#define MIG_MAX_REPLICAS 1024
#define MIG_MAX_GPUS_WITH_SLICES 64
#define MIG_MAX_GPUS_WITH_PAIR_SCORES 12

enum mig_gpu_mode {
    MIG_MODE_OFF,
    MIG_MODE_DYNAMIC, /* Instances come and go with their pods; an empty GPU serves whole. */
    MIG_MODE_FIXED,
};

struct mig_gpu_spec {
    enum mig_gpu_mode mode;
    const struct mig_instance *instances; /* Of a fixed layout. */
    size_t instance_count;
};

enum mig_strategy {
    MIG_STRATEGY_MIXED,  /* An instance is nvidia.com/mig-<profile>. */
    MIG_STRATEGY_SINGLE, /* An instance is nvidia.com/gpu. */
    MIG_STRATEGY_NONE,   /* Instances are ignored; each GPU is nvidia.com/gpu. */
};

struct mig_shared_resource {
    const char *resource;
    unsigned replicas;
};

/* The parts of the NVIDIA device plugin's configuration that decide what a node offers. */
struct mig_plugin_config {
    enum mig_strategy strategy;
    const struct mig_shared_resource *shared;
    size_t shared_count;
    bool rename_shared;           /* Offer each shared resource as <name>.shared. */
    bool refuse_several_replicas; /* failRequestsGreaterThanOne. */
    bool packed;                  /* sharedDevicesAllocationPolicy. */
};

struct mig_label {
    const char *key;
    const char *value;
};

enum mig_effect {
    MIG_EFFECT_ANY, /* In a toleration only. */
    MIG_EFFECT_NO_SCHEDULE,
    MIG_EFFECT_PREFER_NO_SCHEDULE,
    MIG_EFFECT_NO_EXECUTE,
};

struct mig_taint {
    const char *key;
    const char *value; /* NULL equals "". */
    enum mig_effect effect;
};

/* A resource that is only counted, such as rdma/hca or ephemeral-storage. */
struct mig_counter {
    const char *resource;
    int64_t amount;
};

/* A device that a DRA driver publishes, whether or not it exists yet. */
struct mig_published_device {
    uint16_t gpu;
    uint8_t profile;
    uint8_t start;
    uint16_t slice; /* The ResourceSlice that lists it, from 0. */
};

/* A node's ResourceSlices, with the devices in the order listed. Alike nodes should share one. */
struct mig_slices {
    const struct mig_published_device *devices;
    size_t device_count;
};

struct mig_node_spec {
    const char *name;
    const struct mig_model *model; /* NULL on a node without GPUs. */
    unsigned gpu_count;
    const struct mig_gpu_spec *gpus;        /* One per GPU, or NULL for MIG off on all. */
    const struct mig_plugin_config *plugin; /* NULL: the mixed strategy and no sharing. */
    int64_t cpu_milli;                      /* These three may be MIG_NO_LIMIT. */
    int64_t memory_bytes;
    int64_t pod_limit;
    const struct mig_label *labels;
    size_t label_count;
    const struct mig_taint *taints;
    size_t taint_count;
    const struct mig_counter *counters;
    size_t counter_count;
    bool cordoned;
    const struct mig_slices *slices; /* NULL without a DRA driver. */
    bool claims_only;                /* It has no device plugin. */
    const uint16_t *pair_scores; /* [gpu][gpu]: how well two GPUs are linked. NULL if all alike. */
};

/* NULL if the node has no such label. */
const char *mig_node_label(const struct mig_node_spec *node, const char *key);

#endif
