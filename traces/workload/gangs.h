/* Settles the names and the members of gangs, once all entries have been read. */
#ifndef TRACES_WORKLOAD_GANGS_H
#define TRACES_WORKLOAD_GANGS_H

#include "traces/loader/loader.h"

#define NO_TRACE 0U

/* NULL if no shape is in a gang. */
GHashTable *gang_names_create(const struct loader *loader);

/* The number of a shape like `number` whose gang has its final name. `trace` counts from 1. Pods
 * that are of NO_TRACE join the first gang of that name in their namespace. */
uint32_t gang_names_settle(GHashTable *names, struct loader *loader, uint32_t number,
                           unsigned trace);

/* Keep in each such gang the smallest of the members that are there once enough are, and let the
 * others follow it. `lists` holds the arrays of all pods. */
void gangs_split_at_minimum(struct loader *loader, const GPtrArray *lists);

#endif
