/* The registry of built-in policies, and the functions that several of them use. */
#ifndef POLICIES_BUILTIN_BUILTIN_H
#define POLICIES_BUILTIN_BUILTIN_H

#include "migpolicy/policy.h"

/* One line registers a policy. This is the order of `migsim policies`. */
#define FOR_EACH_BUILTIN(DO)                                                                       \
    DO(policy_random)                                                                              \
    DO(policy_first_fit)                                                                           \
    DO(policy_best_fit)                                                                            \
    DO(policy_replica_aware)                                                                       \
    DO(policy_kube_default)                                                                        \
    DO(policy_kube_scheduler)                                                                      \
    DO(policy_nvidia_distributed)                                                                  \
    DO(policy_nvidia_packed)                                                                       \
    DO(policy_fgd)                                                                                 \
    DO(policy_fgd_best_fit)                                                                        \
    DO(policy_fgd_dot_product)                                                                     \
    DO(policy_fgd_gpu_packing)                                                                     \
    DO(policy_fgd_gpu_clustering)                                                                  \
    DO(policy_fgd_random)                                                                          \
    DO(policy_hami)                                                                                \
    DO(policy_instaslice)                                                                          \
    DO(policy_mfi)                                                                                 \
    DO(policy_least_loss)

#define DECLARE_POLICY(name) extern const struct mig_policy name;
FOR_EACH_BUILTIN(DECLARE_POLICY)

/* Does nothing, since the context's pool holds the state. Plug-ins that wrap a built-in call it. */
void builtin_destroy(void *state);

struct best_fit;

void *best_fit_create(struct mig_context *context); /* Returns a struct best_fit. */
uint32_t best_fit_place(struct best_fit *policy, struct mig_context *context,
                        const struct mig_pod *pod);
bool best_fit_prefers(const struct mig_geometry *geometry, const struct mig_option *option,
                      const struct mig_option *earlier);

/* The share of a node's GPUs that is held, in units of one GPU. A node without any is full. */
int64_t node_fullness(const struct mig_node_status *node);

/* MFI's fragmentation score of a GPU with these memory slices in use. */
int64_t mfi_score(const struct mig_model *model, uint32_t used);

#endif
