/* Where growth's copies of a history's old pods start. They all arrive at once, among empty nodes,
 * where one policy would give each a node of its own and another pack them perfectly. Neither says
 * what months of growth do. So they lie as densely as their originals, under every policy. */
#ifndef TRACES_WORKLOAD_OLD_COPIES_H
#define TRACES_WORKLOAD_OLD_COPIES_H

#include "traces/loader/loader.h"

/* `pods` are `originals` in their order, each as often as `times` says. Give the copies of old pods
 * with devices their `first_choice` of a node. */
void old_copies_lay_out(struct loader *loader, const GArray *originals, const unsigned *times,
                        GArray *pods);

#endif
