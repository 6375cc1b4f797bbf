/* The domains of a topology key, and the nodes that a spread constraint takes into account. */
#ifndef POLICIES_CLUSTER_TOPOLOGY_H
#define POLICIES_CLUSTER_TOPOLOGY_H

#include "migpolicy/peers.h"
#include "policies/cluster/cluster.h"
#include "policies/support/lookup.h"

#define NO_DOMAIN UINT32_MAX

struct topology {
    uint32_t *domain_of_node; /* A domain has the number of its first node. */
};

struct spread_scope {
    const struct topology *topology;
    uint64_t *selected;         /* Nodes that are eligible while they are in service. */
    uint64_t *eligible;         /* Those that are now. */
    bool keeps[MIG_ABSENT + 1]; /* By service: does a selected node stay eligible? */
    bool is_stale;              /* The next two need counting again. */
    uint64_t *domains;          /* Those with an eligible node. */
    uint32_t domain_count;
    struct list rules; /* Those that count within it. */
};

/* Start it zeroed. */
struct topologies {
    struct lookup by_key;
    struct lookup scopes;
};

/* Equal ones are one object. They are NULL if there is no memory. Without a key, each node is a
 * domain. */
const struct topology *topology_of(struct topologies *all, struct mig_cluster *cluster,
                                   const char *key);
struct spread_scope *spread_scope_of(struct topologies *all, struct mig_cluster *cluster,
                                     const struct mig_request *base,
                                     const struct mig_peer_spec *spec, size_t constraint);

/* After a change of the node's service: 1 if it has become eligible, -1 if it has ceased to be. */
int spread_scope_refresh_node(struct spread_scope *scope, const struct mig_cluster *cluster,
                              uint32_t node);

/* Bring `domains` up to date, and return how many they are. */
uint32_t spread_scope_count_domains(struct spread_scope *scope, const struct mig_cluster *cluster);

#endif
