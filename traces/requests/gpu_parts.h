/* A request for parts of GPUs in one sharing scheme's words, and the want that it comes to on the
 * cluster's GPUs. */
#ifndef TRACES_REQUESTS_GPU_PARTS_H
#define TRACES_REQUESTS_GPU_PARTS_H

#include "migpolicy/parts.h"
#include "traces/loader/loader.h"
#include "traces/model/sharing_schemes.h"

#define MAX_MODELS 64

/* The nodes that could give one scheme's parts. */
struct scheme_summary {
    bool any_scheme; /* No node has the scheme, so it is tried on the nodes that a scenario
                        describes. */
    bool has_own_nodes;
    uint32_t memory_unit_mib;
    uint32_t largest_mib;
    const char *unsized_node; /* One whose GPUs' memory is unknown, or NULL. */
};

/* What the readers of pods need to know of the cluster's GPUs, worked out once. */
struct gpu_summary {
    guint nodes_plus_one; /* The number of nodes that it was made from, plus one. */
    bool has_replicas;
    struct scheme_summary schemes[SCHEMES];
    const struct mig_model *models[MAX_MODELS]; /* Of the nodes that have a scheme. */
    size_t model_count;
    const char ***ids; /* By node and GPU, as far as pods have named them. */
};

const struct gpu_summary *gpu_summary(const struct loader *loader);

/* Number a node's undivided GPUs in the order in which pods name them. An `id` of NULL is one that
 * no other pod has. -1 if the node has no GPU left for it. */
int gpu_number_by_id(const struct loader *loader, uint32_t node, const char *id);

/* Start zeroed. */
struct part_request {
    const struct sharing_scheme *scheme; /* NULL while it is empty. */
    int64_t amounts[PART_KEYS];          /* A fraction is in millionths. */
    bool has_count;
};

/* `amount.name` need not be the key's. */
bool part_request_read(struct part_request *request, const struct loader *loader,
                       const struct sharing_scheme *scheme, enum part_key key, struct field amount,
                       GError **error);

/* The same for an amount that has been read already. */
bool part_request_set(struct part_request *request, const struct loader *loader,
                      const struct sharing_scheme *scheme, enum part_key key, int64_t amount,
                      struct location at, GError **error);

/* Its count is 0 if the request is for nothing. It may point to `details`. */
struct mig_want part_request_want(const struct part_request *request, const struct loader *loader,
                                  struct mig_want_details *details);

/* The inverse of part_request_want(), for a want with a share that is no claim. The scheme is NULL
 * if the want is a plain share of one GPU. */
struct part_request part_request_of(const struct mig_want *want, const struct loader *loader);

#endif
