/* A node may now offer less than its recorded pods hold: a GPU has failed, the device plugin is
 * down, or static pods have overcommitted it. Such pods run all the same. */
#ifndef TRACES_KUBE_RECORDED_OVERFULL_NODES_H
#define TRACES_KUBE_RECORDED_OVERFULL_NODES_H

#include "traces/history/trace.h"

/* A pod, and the node that it is recorded on. */
struct occupant {
    const char *name;
    size_t line;
    uint32_t shape;
    uint32_t node;
};

/* Count the pod among those that are on its node together, and raise the node's offer to what they
 * hold. If that cannot be done it is refused, or else `*stays` is false. */
bool overfull_node_hold(struct trace *trace, struct occupant pod, bool *stays, GError **error);

/* Refuse a pod that ran on its node, if no node now offers what it held. */
bool overfull_node_check(struct trace *trace, struct occupant pod, GError **error);

/* Once all files are read: refuse a pod whose claim has a device that its node no longer lists. */
bool overfull_node_check_claims(struct loader *loader, const GArray *pods, GError **error);

#endif
