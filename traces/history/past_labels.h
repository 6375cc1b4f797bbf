/* The labels that a node must have had, going by a pod that ran on it. */
#ifndef TRACES_HISTORY_PAST_LABELS_H
#define TRACES_HISTORY_PAST_LABELS_H

#include "migpolicy/request.h"
#include "traces/model/node.h"

/* Do the request's selector and required affinity match the node? */
bool labels_suit(const struct mig_node_spec *node, const struct mig_request_spec *request);

/* Change the node's labels so that they suit the request. Returns the key of one that changed; or
 * NULL if it cannot be done, and then the node is of no use. */
const char *labels_make_suit(struct arena *arena, struct mig_node_spec *node,
                             const struct mig_request_spec *request);

#endif
