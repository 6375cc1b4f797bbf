/* The engine knows a gang by its name alone. So where two namespaces, or two recorded traces, use
 * one name, the later gang gets another. */
#ifndef TRACES_PODS_GANG_NAMES_H
#define TRACES_PODS_GANG_NAMES_H

#include "traces/loader.h"

#define NO_TRACE 0U

/* NULL if no shape is in a gang. */
GHashTable *gang_names_create(const struct loader *loader);

/* The number of a shape like `number` whose gang has its final name. `trace` counts from 1. Pods
 * that are of NO_TRACE join the first gang of that name in their namespace. */
uint32_t gang_names_settle(GHashTable *names, struct loader *loader, uint32_t number,
                           unsigned trace);

#endif
