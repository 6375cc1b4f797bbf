/* Groups the nodes that no plan could tell apart, so that a search tries only one of each. */
#ifndef POLICIES_MOVES_NODE_CLASSES_H
#define POLICIES_MOVES_NODE_CLASSES_H

#include "policies/moves/movable.h"

struct node_classes {
    uint32_t count;
    uint32_t *first;  /* By class, in the order of these nodes. */
    uint32_t *next;   /* By node: the next of its class, or MIG_NO_NODE. */
    uint64_t version; /* Rises whenever the classes are made anew. */
};

/* NULL if there is no memory. */
struct classifier *classifier_create(struct movables *movables);

/* The classes for a waiting pod of this priority, among the nodes as `movables` last saw them. */
const struct node_classes *classifier_classes(struct classifier *classifier, enum view view,
                                              int32_t priority);

#endif
