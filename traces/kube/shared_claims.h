/* A ResourceClaim that several pods name is allocated once, and ties them all to one node. */
#ifndef TRACES_KUBE_SHARED_CLAIMS_H
#define TRACES_KUBE_SHARED_CLAIMS_H

#include "traces/loader.h"

/* The pods of one entry of `workload`. */
struct pod_list {
    GArray *pods; /* NULL for a generator. */
    struct location at;
};

/* Starts a line of a shape's `claims`, and is followed by the node that the pod must join, if any.
 */
#define HELD_BY_ANOTHER '@'

/* Leave each such claim to one pod that is on its node already and outlasts the others. Those get
 * shapes in which its line says so. A claim that has no such pod is refused. */
bool shared_claims_assign(struct loader *loader, const struct pod_list *lists, size_t count,
                          GError **error);

#endif
