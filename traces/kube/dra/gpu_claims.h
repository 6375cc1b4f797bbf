/* Matches a DRA request against the GPUs and instances of each set of alike nodes. */
#ifndef TRACES_KUBE_DRA_GPU_CLAIMS_H
#define TRACES_KUBE_DRA_GPU_CLAIMS_H

#include "traces/kube/dra/device_sets.h"
#include "traces/kube/dra/selection.h"

/* What one selection takes on the nodes of one set. */
struct set_match {
    struct mig_claim_match match;
    struct mig_claim_use use;
    bool has_enough; /* The idle node has as many devices as it asks for. */
};

bool gpu_claims_match_set(struct loader *loader, const struct selection *selection,
                          const struct device_set *set, struct set_match *out, GError **error);

/* Set the matches, count and share of a want, from a request's choices (the best first). Details
 * that the want has already are kept. */
bool gpu_claims_match(struct loader *loader, const struct selection *choices, size_t count,
                      struct mig_want *want, GError **error);

#endif
