/* Gangs, once all entries have been read: their names, their minimum, and those that are made of
 * jobs too large for any node. */
#ifndef TRACES_WORKLOAD_GANGS_H
#define TRACES_WORKLOAD_GANGS_H

#include "traces/loader/loader.h"

/* May replace `*pods`. The job NAME becomes NAME-0, NAME-1 and so on, and the last takes what is
 * left over. CPU and memory are divided like the devices, and a job without devices by its cores. A
 * job that is too large for the whole cluster stays as it is. */
bool job_split(struct loader *loader, GArray **pods, struct location at, GError **error);

#define NO_TRACE 0U

/* NULL if no shape is in a gang. */
GHashTable *gang_names_create(const struct loader *loader);

/* The number of a shape like `number` whose gang has its final name. `trace` counts from 1. Pods
 * that are of NO_TRACE join the first gang of that name in their namespace. */
uint32_t gang_names_assign(GHashTable *names, struct loader *loader, uint32_t number,
                           unsigned trace);

/* Keep in each such gang the smallest of the members that are there once enough are, and let the
 * others follow it. `lists` holds the arrays of all pods. */
void gangs_split_at_minimum(struct loader *loader, const struct pod_list *lists, size_t count);

#endif
