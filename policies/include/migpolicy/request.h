/* What a pod asks for. Devices and constraints are compiled once into a request, which any number
 * of pods may then share, each with its own CPU and memory. */
#ifndef MIGPOLICY_REQUEST_H
#define MIGPOLICY_REQUEST_H

#include "migpolicy/node.h"

#define MIG_MAX_WANTS 16
#define MIG_MAX_DEVICE_COUNT 1000000
#define MIG_FULL_SHARE 1000000U /* Shares of a GPU are in millionths. */

struct mig_cluster;
struct mig_request;
struct mig_want_details;

/* The devices that a DRA request's selectors accept, on the nodes that have these slices. */
struct mig_claim_match {
    const struct mig_slices *slices;
    uint32_t profiles; /* A mask. */
    uint64_t gpus;     /* A mask. */
};

/* A want: some number of devices of one kind. */
struct mig_want {
    const char *resource;
    uint32_t count;
    uint32_t share; /* If not 0: this much of each of `count` distinct, unsliced GPUs. */
    const struct mig_claim_match *matches; /* Devices that serve it besides `resource`. */
    size_t match_count;
    uint8_t same_gpu; /* Wants with the same number here, if not 0, are all served by one GPU. */
    bool one_per_container; /* No container asks for more than one, so admission lets it pass. */
    const struct mig_want_details *details; /* See migpolicy/parts.h. May be NULL. */
};

enum mig_operator {
    MIG_IN,
    MIG_NOT_IN,
    MIG_EXISTS,
    MIG_DOES_NOT_EXIST,
    MIG_GREATER_THAN,
    MIG_LESS_THAN,
};

struct mig_expression {
    const char *key; /* A label's key, or NULL for the node's name. */
    enum mig_operator test;
    const char *const *values;
    size_t value_count;
};

/* Matches a node when all its expressions do. An empty term matches none. */
struct mig_term {
    const struct mig_expression *expressions;
    size_t expression_count;
    int32_t weight; /* Of a preference. */
};

struct mig_toleration {
    const char *key; /* NULL or "" for every key. */
    const char *value;
    bool any_value; /* The operator Exists. */
    enum mig_effect effect;
};

struct mig_request_spec {
    const struct mig_want *wants; /* Allocated in this order. */
    size_t want_count;
    const struct mig_counter *counters;
    size_t counter_count;
    const char *const *models; /* Acceptable GPU models; none listed means any. */
    size_t model_count;
    const struct mig_label *selector;
    size_t selector_count;
    const struct mig_term *affinity; /* If there are any, one must match. */
    size_t affinity_count;
    const struct mig_toleration *tolerations;
    size_t toleration_count;
    const struct mig_term *preferences; /* Only the kube policies use these. */
    size_t preference_count;
};

struct mig_pod {
    const struct mig_request *request;
    int64_t cpu_milli;
    int64_t memory_bytes;
    bool bound; /* It may run on `node` only. */
    uint32_t node;
    int32_t priority;
    /* kube-scheduler spreads the pods of one owner. Number them from 1; 0 means none. */
    uint32_t owner;
    /* What kube-scheduler adds when it scores, for containers that request no CPU or memory. */
    int64_t cpu_padding_milli;
    int64_t memory_padding_bytes;
};

/* The cluster owns the request. What `spec` points to must outlive the cluster. */
enum mig_status mig_request_create(struct mig_cluster *cluster, const struct mig_request_spec *spec,
                                   const struct mig_request **out);

const struct mig_request_spec *mig_request_spec_for_abi(const struct mig_request *request,
                                                        uint32_t abi);

static inline const struct mig_request_spec *mig_request_spec(const struct mig_request *request)
{
    return mig_request_spec_for_abi(request, MIG_POLICY_ABI);
}

uint32_t mig_request_id(const struct mig_request *request); /* 0, 1, 2, ... within a cluster. */
uint32_t mig_request_device_count(const struct mig_request *request);

/* Why the request may not use the node whatever it holds, or MIG_FITS. */
enum mig_fit mig_check_constraints(const struct mig_request_spec *spec,
                                   const struct mig_node_spec *node);

bool mig_term_matches(const struct mig_term *term, const struct mig_node_spec *node);
bool mig_tolerates(const struct mig_request_spec *spec, const struct mig_taint *taint);

#endif
