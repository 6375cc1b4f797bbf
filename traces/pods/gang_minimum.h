/* Gangs of which only some members have to start together. */
#ifndef TRACES_PODS_GANG_MINIMUM_H
#define TRACES_PODS_GANG_MINIMUM_H

#include "traces/loader.h"

/* Keep in each such gang the smallest of the members that are there once enough are, and let the
 * others follow it. `lists` holds the arrays of all pods. */
void gangs_split_at_minimum(struct loader *loader, const GPtrArray *lists);

#endif
