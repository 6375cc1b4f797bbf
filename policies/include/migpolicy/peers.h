/* Rules that depend on where other pods are: pod affinity and anti-affinity, topology spread and
 * host ports. They are plain data, as in a pod's manifest. */
#ifndef MIGPOLICY_PEERS_H
#define MIGPOLICY_PEERS_H

#include "migpolicy/request.h"

/* Matches a set of labels when all its expressions do, so an empty one matches every set. Whoever
 * fills it in has added the expressions of matchLabelKeys and mismatchLabelKeys. */
struct mig_label_selector {
    const struct mig_expression *expressions;
    size_t expression_count;
};

struct mig_affinity_term {
    const struct mig_label_selector *pods; /* NULL matches no pod. */
    const char *const *namespaces;         /* With neither of these, the pod's own is meant. */
    size_t namespace_count;
    const struct mig_label_selector *namespace_selector; /* May be NULL. */
    const char *topology_key;
    bool anti;
    int32_t weight; /* From 1 to 100 for a preference; 0 if it is required. */
};

struct mig_spread_constraint {
    const struct mig_label_selector *pods; /* NULL matches no pod. */
    const char *topology_key;
    int32_t max_skew;
    int32_t min_domains; /* 0 means 1. */
    bool schedule_anyway;
    bool ignores_node_affinity;
    bool honors_taints;
};

struct mig_host_port {
    const char *ip;       /* NULL means 0.0.0.0. */
    const char *protocol; /* NULL means TCP. */
    uint16_t port;
};

/* A pod needs one if it has such rules, or if another pod's rules could match it. */
struct mig_peer_spec {
    const char *space;                        /* Its namespace. */
    const struct mig_label *namespace_labels; /* With kubernetes.io/metadata.name. */
    size_t namespace_label_count;
    const struct mig_label *labels; /* Those that no selector looks at may be left out. */
    size_t label_count;
    bool terminating; /* Topology spread does not count it. */
    const struct mig_affinity_term *terms;
    size_t term_count;
    const struct mig_spread_constraint *constraints;
    size_t constraint_count;
    const struct mig_host_port *ports;
    size_t port_count;
};

#endif
