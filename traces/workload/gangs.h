/* Gangs, once all entries have been read: their names, their minimum, and those that are made of
 * jobs too large for any node. */
#ifndef TRACES_WORKLOAD_GANGS_H
#define TRACES_WORKLOAD_GANGS_H

#include "traces/loader/loader.h"

/* Turn each job that is larger than any node into a gang of whole-node pods; `*pods` may be
 * replaced. The job NAME becomes NAME-0, NAME-1 and so on, and the last takes what is left over.
 * CPU and memory are divided like the devices, and a job without devices by its cores. A job that
 * is too large for the whole cluster stays as it is. */
bool job_split(struct loader *loader, GArray **pods, struct location at, GError **error);

#define NO_TRACE 0U

/* NULL if no shape is in a gang. */
GHashTable *gang_names_create(const struct loader *loader);

/* The engine knows a gang by its name alone. So where two namespaces, or two recorded traces, use
 * one name, the later gang gets another. This returns the shape with its gang's final name. `trace`
 * counts from 1; pods of NO_TRACE join the first gang of that name in their namespace. The same
 * goes for the name of a workload. */
uint32_t gang_names_assign(GHashTable *names, struct loader *loader, uint32_t number,
                           unsigned trace);

/* For gangs of which only a minimum must start together. Of the members that have arrived when the
 * minimum is reached, the smallest stay in the gang, and the others follow it. */
void gangs_split_at_minimum(struct loader *loader, const struct pod_list *lists, size_t count);

#endif
