/* The list of each node's pods. Most runs never ask for one, and linking a pod touches two others
 * that have left the cache, so the lists are kept only from the first question on. */
#ifndef SIM_ENGINE_NODE_PODS_PRIVATE_H
#define SIM_ENGINE_NODE_PODS_PRIVATE_H

#include "sim/engine/state.h"

static inline void node_pods_add(const struct engine *engine, struct pod_record *pod)
{
    struct node_record *node = &engine->nodes[pod->held.node];

    pod->is_on_node = true;
    if (!engine->lists_pods)
        return;
    pod->next_on_node = NULL;
    pod->previous_on_node = node->last_pod;
    *(node->last_pod ? &node->last_pod->next_on_node : &node->first_pod) = pod;
    node->last_pod = pod;
}

static inline void node_pods_remove(const struct engine *engine, struct pod_record *pod)
{
    struct node_record *node = &engine->nodes[pod->held.node];

    pod->is_on_node = false;
    if (!engine->lists_pods)
        return;
    *(pod->next_on_node ? &pod->next_on_node->previous_on_node : &node->last_pod) =
        pod->previous_on_node;
    *(pod->previous_on_node ? &pod->previous_on_node->next_on_node : &node->first_pod) =
        pod->next_on_node;
}

/* Start loading what node_pods_remove() will touch. */
static inline void node_pods_prefetch(const struct engine *engine, const struct pod_record *pod)
{
    if (!engine->lists_pods)
        return;
    __builtin_prefetch(&engine->nodes[pod->held.node]);
    if (pod->next_on_node)
        __builtin_prefetch(&pod->next_on_node->previous_on_node);
    if (pod->previous_on_node)
        __builtin_prefetch(&pod->previous_on_node->next_on_node);
}

#endif
