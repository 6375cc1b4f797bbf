/* The circle in which kube-scheduler goes through the nodes. */
#ifndef POLICIES_KUBE_NODE_ROUND_H
#define POLICIES_KUBE_NODE_ROUND_H

#include <stdint.h>

#define NO_POSITION UINT32_MAX

struct node_round {
    uint32_t *nodes;     /* Those that have joined. */
    uint32_t *positions; /* By node; NO_POSITION for the others. */
    uint32_t count;
    uint32_t start;      /* Where the next pod's search begins. */
    uint64_t membership; /* Of the cluster, when the round was made. */
};

#endif
