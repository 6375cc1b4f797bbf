/* The state of a cluster: what each node and GPU holds, and whether a pod fits.
 * A cluster is for one thread at a time, readers included. Separate clusters share nothing. */
#ifndef MIGPOLICY_CLUSTER_H
#define MIGPOLICY_CLUSTER_H

#include "migpolicy/request.h"

#define MIG_NO_NODE UINT32_MAX

/* The capacity of one GPU. It is divisible by a million, and by the usual numbers of slices and
 * replicas. */
#define MIG_GPU_UNITS INT64_C(18018000000)

/* In a mask of profiles, the bit for "a share of the whole GPU". */
#define MIG_SHARE_OF_GPU 30U

/* One unit given to a pod: a whole GPU, an instance, a replica of either, or a share. */
struct mig_device {
    uint16_t gpu;    /* Within its node. */
    uint8_t profile; /* MIG_WHOLE_GPU for a share too. */
    uint8_t start;
    uint16_t replica; /* 0 if the device is not time-sliced. */
    uint8_t want;     /* Which of the request's wants it serves. */
};

struct mig_decision {
    uint32_t node;
    uint32_t device_count;
    struct mig_device *devices;
};

struct mig_node_status {
    int64_t cpu_free_milli;
    int64_t memory_free_bytes;
    int64_t pod_slots_free;
    int64_t held_units;
    uint32_t available; /* Mask of the profiles of which one more device can be had. */
    uint32_t share_room;
    uint32_t first_gpu; /* The cluster-wide number of its first GPU. */
    uint32_t gpu_count;
    uint32_t type; /* Nodes of a type have the same GPU model, resource names and replicas. */
};

struct mig_gpu_status {
    int64_t held_units;
    int64_t stranded_units;
    uint32_t available;
    uint32_t share_room; /* The largest share that it can still give. */
    uint16_t state;      /* Of its geometry. */
    bool dynamic;
    bool withheld; /* It offers nothing for now; see migpolicy/health.h. */
};

/* A device that exists on a GPU. The undivided GPU is one. */
struct mig_device_status {
    struct mig_instance instance;
    uint16_t used_replicas;
    uint32_t share_used;
};

enum mig_status mig_cluster_create_for_abi(const struct mig_node_spec *nodes, size_t node_count,
                                           struct mig_cluster **out, uint32_t abi);

/* `nodes`, and all that they point to, must outlive the cluster. */
static inline enum mig_status mig_cluster_create(const struct mig_node_spec *nodes,
                                                 size_t node_count, struct mig_cluster **out)
{
    return mig_cluster_create_for_abi(nodes, node_count, out, MIG_POLICY_ABI);
}

void mig_cluster_destroy(struct mig_cluster *cluster); /* Accepts NULL. */

uint32_t mig_node_count(const struct mig_cluster *cluster);
uint32_t mig_gpu_count(const struct mig_cluster *cluster);
uint32_t mig_type_count(const struct mig_cluster *cluster);
const struct mig_node_spec *mig_node_spec(const struct mig_cluster *cluster, uint32_t node);
const struct mig_geometry *mig_node_geometry(const struct mig_cluster *cluster, uint32_t node);

/* These point to live values, and are valid as long as the cluster. */
const struct mig_node_status *mig_node_status(const struct mig_cluster *cluster, uint32_t node);
const struct mig_gpu_status *mig_gpu_status(const struct mig_cluster *cluster, uint32_t node,
                                            unsigned gpu);

/* Write a GPU's devices by start slice, and return how many there are. */
size_t mig_gpu_devices(const struct mig_cluster *cluster, uint32_t node, unsigned gpu,
                       struct mig_device_status devices[MIG_MAX_SLICES]);

/* Replicas per device of a profile; 1 without time-slicing. */
unsigned mig_node_replicas(const struct mig_cluster *cluster, uint32_t node, unsigned profile);

/* Mask of the profiles that would serve a want on a type of node; 0 if its model is unwanted. */
uint32_t mig_want_profiles(const struct mig_request *request, uint32_t type, unsigned want);

/* How many of a device resource a node offers when empty, and how many more it could give now. */
struct mig_stock {
    int64_t allocatable;
    int64_t left;
};

struct mig_stock mig_node_stock(const struct mig_cluster *cluster, uint32_t node,
                                const char *resource);

/* Could the node take the pod now, and if not, why? */
enum mig_fit mig_cluster_check(const struct mig_cluster *cluster, const struct mig_pod *pod,
                               uint32_t node);

/* The first node from `from` on that could take the pod, or MIG_NO_NODE. */
uint32_t mig_cluster_next_fit(const struct mig_cluster *cluster, const struct mig_pod *pod,
                              uint32_t from);

/* Can the request's devices be had on the node, all at once? Nothing else is looked at. */
bool mig_devices_fit(const struct mig_cluster *cluster, const struct mig_request *request,
                     uint32_t node);

/* Check a decision in full and carry it out. On an error nothing has changed. */
enum mig_status mig_cluster_commit(struct mig_cluster *cluster, const struct mig_pod *pod,
                                   const struct mig_decision *decision);

/* Undo a commit, given the same pod and decision. On an error nothing has changed. */
enum mig_status mig_cluster_release(struct mig_cluster *cluster, const struct mig_pod *pod,
                                    const struct mig_decision *decision);

/* Undo a release, even if the node has since been closed or the GPUs withheld. With it, a caller
 * can try what would fit if some pods were gone. */
enum mig_status mig_cluster_restore(struct mig_cluster *cluster, const struct mig_pod *pod,
                                    const struct mig_decision *decision);

/* How many devices the pod's containers see: replicas of one device count once. */
uint32_t mig_distinct_devices(const struct mig_decision *decision);

/* The profile to create for a device. That is its own, except that a dynamic GPU which cannot
 * leave MIG mode serves a whole-GPU request with its largest instance. */
unsigned mig_device_profile(const struct mig_cluster *cluster, uint32_t node,
                            struct mig_device device);

/* Would the device plugin fail the pod for asking for several replicas? */
bool mig_admission_refuses(const struct mig_cluster *cluster, const struct mig_pod *pod,
                           const struct mig_decision *decision);

#endif
