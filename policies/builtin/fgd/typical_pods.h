/* The commonest pods of a mix, and a node's fragmentation as judged by them. */
#ifndef POLICIES_BUILTIN_FGD_TYPICAL_PODS_H
#define POLICIES_BUILTIN_FGD_TYPICAL_PODS_H

#include "policies/builtin/fgd/paper_terms.h"

/* From the context's mix. NULL for no memory. */
struct typical_pods *typical_pods_create(struct mig_context *context);

int64_t typical_pods_most_cpu(const struct typical_pods *typical);

/* The free units of a node of this type that a typical pod could not use, on average. */
double typical_pods_fragmentation(struct typical_pods *typical, uint32_t type,
                                  const struct fgd_node *node);

#endif
