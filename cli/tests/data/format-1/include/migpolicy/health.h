/* Nodes and GPUs that leave service and come back, and changes of MIG layout. None of these calls
 * touches the pods that a node holds. */
#ifndef MIGPOLICY_HEALTH_H
#define MIGPOLICY_HEALTH_H

#include "migpolicy/cluster.h"

enum mig_service {
    MIG_IN_SERVICE,
    MIG_CORDONED, /* It takes only the pods that tolerate a cordon. */
    MIG_DOWN,     /* It takes no pod. */
    MIG_ABSENT,   /* Likewise, and it has not joined the cluster yet. */
};

void mig_cluster_set_service(struct mig_cluster *cluster, uint32_t node, enum mig_service service);
enum mig_service mig_node_service(const struct mig_cluster *cluster, uint32_t node);

/* A withheld GPU offers nothing: it is unhealthy, or its device plugin is not running. */
void mig_cluster_withhold_gpu(struct mig_cluster *cluster, uint32_t node, unsigned gpu,
                              bool withheld);

/* Do two nodes give a GPU the same mode and profile counts, wherever the instances sit? */
bool mig_same_layout(const struct mig_node_spec *a, const struct mig_node_spec *b, unsigned gpu);

/* Announce a layout that some node will get. Call it before making any request or scheduler. */
enum mig_status mig_cluster_expect_layout(struct mig_cluster *cluster,
                                          const struct mig_node_spec *layout);

/* Give the node the `gpus` and `slices` of an announced layout, which is otherwise like the node.
 * As with mig-parted, a GPU that has its layout already is not touched. If any other holds a pod,
 * the result is MIG_DEVICE_UNAVAILABLE. On an error nothing has changed. */
enum mig_status mig_cluster_set_layout(struct mig_cluster *cluster, uint32_t node,
                                       const struct mig_node_spec *layout);

#endif
