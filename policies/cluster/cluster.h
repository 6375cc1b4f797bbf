/* The inside of a cluster and of a compiled request, shared by the library's own files. */
#ifndef POLICIES_CLUSTER_CLUSTER_H
#define POLICIES_CLUSTER_CLUSTER_H

#include "migpolicy/health.h"
#include "policies/abi/abi.h"
#include "policies/cluster/gpu.h"
#include "policies/support/bits.h"
#include "policies/support/change_log.h"
#include "policies/support/few_nodes.h"
#include "policies/support/lookup.h"

struct node {
    struct mig_node_status status;
    uint32_t idle_gpus;      /* Those that hold nothing and offer something. */
    uint32_t idle_available; /* Mask of the profiles that they could supply. */
    uint16_t withheld_gpus;
    uint8_t service;   /* An enum mig_service. */
    int64_t cpu_milli; /* These three are those of its spec, nearer at hand. */
    int64_t memory_bytes;
    int64_t pod_limit;
};

/* What a node's status needs of each GPU. It is small, so that eight share a cache line. */
struct gpu_summary {
    union {
        struct {
            uint32_t available;
            uint32_t idle_available; /* The same if the GPU holds nothing, else 0. */
        };
        uint64_t both;
    };
};

/* What a node needs only if it has time-slicing or counted resources. */
struct node_extras {
    uint64_t *replicas_taken; /* A bit set per GPU and start slice, of `replica_words` each. */
    size_t replica_words;
    int64_t *counters_used; /* In the order of the node's spec. */
};

/* See node_set.h. */
struct node_set {
    uint32_t permitted_count;
    uint32_t allowed_count;
    bool tolerates_cordon;
    uint32_t *few;        /* As in struct few_nodes. */
    uint64_t *allowed;    /* The permitted nodes that are in service for it now. */
    uint64_t permitted[]; /* Nodes that pass its taints, selectors and models. */
};

struct mig_request {
    struct mig_request_spec spec;
    uint32_t id;
    uint32_t device_count; /* The most on any type of node. */
    int64_t units;         /* See mig_request_units(). */
    const struct node_set *nodes;
    const uint64_t *allowed; /* These two are those of `nodes`, nearer at hand. */
    struct few_nodes few;
    struct need *needs; /* [type][want] */
    struct part *parts; /* [type][want] */
    uint32_t profiles_anywhere[MIG_MAX_WANTS];
    bool time_sliced; /* On some type of node. */
    bool single;      /* It wants one device, and any GPU that can supply its need will do. */
    bool plain;       /* It is single, and that device is neither shared nor time-sliced. */
    bool detailed;    /* Some want has details. */
    bool has_extras;  /* Counted resources or peers. One test spares most pods both. */
    const struct request_peers *peers; /* Or NULL. */
    const struct mig_request *base;    /* The same without peers. */
    struct mig_request *older;
    struct mig_request_spec spec_in_abi[MIG_POLICY_ABI]; /* As programs of ABI 1, 2, ... read it. */
};

struct mig_cluster {
    const struct mig_node_spec *specs;
    struct mig_node_spec *own_specs; /* A copy, if they were converted or a layout has changed. */
    struct node *nodes;
    struct node_extras *extras;
    struct gpu *gpus;
    struct gpu_summary *summaries;
    uint16_t *dynamic_states; /* By GPU; MIG_NO_STATE unless it is dynamic, and gives no shares. */
    uint32_t *node_of_gpu;
    struct node_type *types;
    struct mig_geometry **geometries;
    uint32_t node_count;
    uint32_t gpu_count;
    uint32_t type_count;
    uint32_t geometry_count;
    uint32_t most_gpus; /* On any one node. */

    size_t node_words;
    struct node_filters *filters;

    uint64_t membership; /* Rises whenever a node joins or leaves. */
    struct change_log changed_nodes;
    struct change_log changed_gpus;

    struct device_search *search;
    struct gpu *scratch_gpus;           /* Enough for any node. */
    struct mig_request *newest_request; /* Of those without peers. */
    uint32_t request_count;
    struct lookup label_indexes; /* By key. */
    struct lookup node_sets;     /* By constraints. */
    struct list large_sets;
    struct list *small_sets;   /* By node: the sets of few nodes that it is in. NULL for none. */
    struct peer_counts *peers; /* NULL until a request has peers. */
    struct pool pool;
    bool has_detailed_requests;
    uint32_t abi; /* Of the program that made the cluster, and so gives it requests and layouts. */
};

static inline const struct node_type *type_of_node(const struct mig_cluster *cluster, uint32_t node)
{
    return &cluster->types[cluster->nodes[node].status.type];
}

static inline struct gpu *gpus_of_node(const struct mig_cluster *cluster, uint32_t node)
{
    return &cluster->gpus[cluster->nodes[node].status.first_gpu];
}

static inline struct need request_need(const struct mig_request *request, uint32_t type,
                                       size_t want)
{
    return request->needs[type * request->spec.want_count + want];
}

static inline const struct part *request_parts(const struct mig_request *request, uint32_t type)
{
    return &request->parts[type * request->spec.want_count];
}

static inline uint32_t request_device_count_on(const struct mig_request *request, uint32_t type)
{
    uint32_t count = 0;

    if (!request->detailed)
        return request->device_count;
    for (size_t want = 0; want < request->spec.want_count; want++)
        count += request_parts(request, type)[want].count;
    return count;
}

/* NULL if the device is not time-sliced. */
uint64_t *cluster_replica_set(const struct mig_cluster *cluster, uint32_t node,
                              struct mig_device device);

/* After GPUs have changed: call the first for each of them, and then the second. */
void cluster_refresh_gpu(struct mig_cluster *cluster, uint32_t index, unsigned within);
void cluster_refresh_node(struct mig_cluster *cluster, uint32_t index);

/* The type of such a node. With `may_add`, one is made if there is none. */
enum mig_status cluster_find_type(struct mig_cluster *cluster, const struct mig_node_spec *spec,
                                  bool may_add, uint32_t *out);

bool request_tolerates_cordon(const struct mig_request_spec *spec);
bool request_tolerates_node(const struct mig_request_spec *spec, const struct mig_node_spec *node);
bool request_selects(const struct mig_request_spec *spec, const struct mig_node_spec *node);
bool request_accepts_model(const struct mig_request_spec *spec, const struct mig_model *model);

#endif
