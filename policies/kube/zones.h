/* The nodes' zones, and the order in which kube-scheduler visits the nodes: one from each zone in
 * turn, with zones in order of first appearance. */
#ifndef POLICIES_KUBE_ZONES_H
#define POLICIES_KUBE_ZONES_H

#include "migpolicy/cluster.h"

#define ZONE_LABEL "topology.kubernetes.io/zone"

/* Number each node by the value of its zone label, from 0; no label is one more value. With
 * `by_region`, zones of one name in different regions differ. False for no memory. */
bool zones_number(const struct mig_cluster *cluster, bool by_region, uint32_t *zone_of_node);

bool zones_order_nodes(const struct mig_cluster *cluster, uint32_t *order, uint32_t *count);

#endif
