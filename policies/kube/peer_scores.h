/* kube-scheduler's scores for a pod's own spread constraints, and for pod affinity. */
#ifndef POLICIES_KUBE_PEER_SCORES_H
#define POLICIES_KUBE_PEER_SCORES_H

#include "migpolicy/kubernetes.h"
#include "policies/cluster/cluster.h"

/* The feasible nodes for a request that has peers. */
struct peer_scoring {
    const struct mig_cluster *cluster;
    const struct mig_request *request;
    const uint32_t *nodes;
    size_t count;
    int64_t *scores; /* Each function sets these, from 0 to 100. */
    double *sums;    /* Scratch, one for each node. */
    uint64_t *seen;  /* Scratch, a set of nodes. */
};

void peer_scores_affinity(const struct peer_scoring *scoring,
                          const struct mig_kube_peer_profile *profile);
void peer_scores_spread(const struct peer_scoring *scoring);

#endif
