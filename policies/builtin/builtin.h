/* The built-in policies, and the pieces that one lends to another. */
#ifndef POLICIES_BUILTIN_BUILTIN_H
#define POLICIES_BUILTIN_BUILTIN_H

#include "migpolicy/policy.h"

extern const struct mig_policy policy_random;
extern const struct mig_policy policy_first_fit;
extern const struct mig_policy policy_best_fit;
extern const struct mig_policy policy_replica_aware;

extern const struct mig_policy policy_kube_default;
extern const struct mig_policy policy_kube_scheduler;
extern const struct mig_policy policy_nvidia_distributed;
extern const struct mig_policy policy_nvidia_packed;
extern const struct mig_policy policy_fgd;
extern const struct mig_policy policy_fgd_best_fit;
extern const struct mig_policy policy_fgd_dot_product;
extern const struct mig_policy policy_fgd_gpu_packing;
extern const struct mig_policy policy_fgd_gpu_clustering;
extern const struct mig_policy policy_fgd_random;
extern const struct mig_policy policy_hami;
extern const struct mig_policy policy_instaslice;
extern const struct mig_policy policy_mfi;
extern const struct mig_policy policy_least_loss;

struct best_fit *best_fit_create(const struct mig_cluster *cluster);
void best_fit_destroy(struct best_fit *policy); /* Accepts NULL. */
uint32_t best_fit_place(struct best_fit *policy, struct mig_context *context,
                        const struct mig_pod *pod);
bool best_fit_prefers(const struct mig_geometry *geometry, const struct mig_option *option,
                      const struct mig_option *earlier);

/* The share of a node's GPUs that is held, in units of one GPU. A node without any is full. */
int64_t node_fullness(const struct mig_node_status *node);

/* Of a GPU with these memory slices in use. */
int64_t mfi_score(const struct mig_model *model, uint32_t used);

#endif
