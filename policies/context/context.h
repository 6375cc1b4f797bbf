/* What a policy is given while it decides: the cluster, its state, a random stream and scratch
 * space. */
#ifndef POLICIES_CONTEXT_CONTEXT_H
#define POLICIES_CONTEXT_CONTEXT_H

#include "migpolicy/demand.h"
#include "policies/cluster/fit.h"

struct mig_context {
    const struct mig_cluster *cluster;
    const struct mig_policy *policy;
    void *state;
    struct mig_kube_settings kube;
    const struct mig_demand *mix; /* These four only if the caller has told them. */
    size_t mix_count;
    const uint32_t *node_order;
    const bool *is_removable;
    uint64_t random_state;
    int64_t retry_ms;
    bool distinct;
    const uint64_t *declined; /* Nodes that allocation turned down for this pod, or NULL. */
    struct gpu *draft;        /* A node's GPUs, with the picks made so far. */
    struct mig_option *options;
    struct pool pool; /* Holds the state of a built-in policy. If it fails, so does the decision. */
    void *converted_options; /* For a pick function of an older ABI. */
};

/* Leaves the context ready for context_clear() even when it fails. */
bool context_init(struct mig_context *context, const struct mig_cluster *cluster,
                  const struct mig_policy *policy, const struct mig_kube_settings *kube,
                  uint64_t seed);
void context_clear(struct mig_context *context);

/* Ask the policy why the pod has no place; false if it does not say. */
bool context_explain(struct mig_context *context, const struct mig_pod *pod, char *text,
                     size_t size);

static inline bool context_fits(const struct mig_context *context, const struct mig_pod *pod,
                                uint32_t node)
{
    return fit_pod(context->cluster, pod, node, context->distinct) &&
           !(context->declined && bitset_has(context->declined, node));
}

/* Fill `context->options` with what a node's GPUs, or a draft of them, offer for one need. */
size_t context_list_options(struct mig_context *context, const struct device_problem *problem,
                            size_t want);

/* The `nth` replica that neither the cluster nor the decision so far has taken. */
uint16_t context_free_replica(const struct mig_cluster *cluster,
                              const struct mig_decision *decision, struct mig_device device,
                              unsigned nth);

#endif
