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

/* Which rules can keep a pod off a node. Once it is placed, it counts for the others either way. */
enum mig_peer_filters {
    MIG_FILTER_ALL,
    MIG_FILTER_PORTS, /* It names its node, and so meets only the kubelet. */
    MIG_FILTER_NONE,  /* It is on its node already. */
};

/* A request like `base` for pods with these labels and rules. It costs little, and may be made at
 * any time. `spec`, and what it points to, must outlive the cluster. */
enum mig_status mig_request_with_peers(struct mig_cluster *cluster, const struct mig_request *base,
                                       const struct mig_peer_spec *spec,
                                       enum mig_peer_filters filters,
                                       const struct mig_request **out);

/* The request itself and NULL, unless it came from mig_request_with_peers(). */
const struct mig_request *mig_request_base(const struct mig_request *request);
const struct mig_peer_spec *mig_request_peers(const struct mig_request *request);

static inline struct mig_pod mig_pod_without_peers(struct mig_pod pod)
{
    pod.request = mig_request_base(pod.request);
    return pod;
}

/* Which of these rules keeps the request off the node now, or MIG_FITS. mig_cluster_check() and all
 * other tests of fit include this one. */
enum mig_fit mig_check_peers(const struct mig_cluster *cluster, const struct mig_request *request,
                             uint32_t node);

/* Could these rules ever keep it off a node, given the requests that have been made so far? */
bool mig_request_minds_peers(const struct mig_request *request);

/* Could it come to fit because another pod is placed? It has required affinity or spreading. */
bool mig_request_seeks_peers(const struct mig_request *request);

/* Has it required affinity that pods like itself do not meet? Then it fits no empty cluster. */
bool mig_request_needs_peer(const struct mig_request *request);

/* Could the coming or going of a pod of `other` change what mig_check_peers() says of `request`? */
bool mig_peer_matters(const struct mig_request *request, const struct mig_request *other);

/* The same as an index: it is true if `request` reads a count that `other` changes. Each count has
 * a key, which may be visited more than once. */
typedef void mig_peer_count_f(void *data, const void *key);
void mig_peer_counts_read(const struct mig_request *request, mig_peer_count_f *visit, void *data);
void mig_peer_counts_changed(const struct mig_request *other, mig_peer_count_f *visit, void *data);

/* Is a pod of `other` one that the required affinity of `request` asks for? */
bool mig_peer_attracts(const struct mig_request *request, const struct mig_request *other);

#endif
