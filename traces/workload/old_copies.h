/* Where growth's copies of a history's old pods start under the stock scheduler. They all arrive at
 * once, among empty nodes, where it would give each a node of its own. The originals show what it
 * does over months, so the copies lie as densely. They show nothing of other policies, which place
 * the copies themselves. */
#ifndef TRACES_WORKLOAD_OLD_COPIES_H
#define TRACES_WORKLOAD_OLD_COPIES_H

#include "traces/loader/loader.h"

/* `pods` are `originals` in their order, each as often as `times` says. Give the copies of old pods
 * with devices their `first_choice` of a node. */
void old_copies_lay_out(struct loader *loader, const GArray *originals, const unsigned *times,
                        GArray *pods);

#endif
