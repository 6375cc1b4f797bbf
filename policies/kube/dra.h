/* Kubernetes' DRA allocator: first fit with backtracking, in the order of the ResourceSlices. */
#ifndef POLICIES_KUBE_DRA_H
#define POLICIES_KUBE_DRA_H

#include "migpolicy/policy.h"

/* Are all the pod's devices on this node a matter for DRA, and none for the device plugin? */
bool dra_serves(const struct mig_cluster *cluster, const struct mig_request *request,
                uint32_t node);

/* One attempt, with the slices listed from `first_slice` round. It can fail where the devices are
 * free, as the real allocator does. */
bool dra_attempt(struct mig_context *context, const struct mig_pod *pod,
                 struct mig_decision *decision, unsigned first_slice);

/* One attempt in the order that the Kubernetes version would use. */
bool dra_allocate(struct mig_context *context, const struct mig_pod *pod,
                  struct mig_decision *decision);

/* A request with firstAvailable has several matches in a row for the same slices: first all that it
 * accepts, then each choice in its order. Policies see only the first. This gives the pod the
 * allocator's devices instead of the decision's, if they meet an earlier choice. */
void dra_follow_choices(struct mig_context *context, const struct mig_pod *pod,
                        struct mig_decision *decision);

#endif
