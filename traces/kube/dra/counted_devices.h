/* DRA devices that are no GPUs, such as NICs and IMEX channels. Those that a request selects become
 * a counter of their nodes. */
#ifndef TRACES_KUBE_DRA_COUNTED_DEVICES_H
#define TRACES_KUBE_DRA_COUNTED_DEVICES_H

#include "traces/kube/dra/selection.h"

struct counted_devices *counted_devices_create(struct loader *loader, struct arena *arena);

/* Does a node list this resource by itself, in its allocatable or its group's `resources`? */
bool counted_devices_is_listed(const struct counted_devices *all, const char *resource);

/* Does the selection accept one of these devices? */
bool counted_devices_match(struct counted_devices *all, const struct selection *selection,
                           bool *any, GError **error);

/* What a pod must ask for, to get the devices. The amount is 0 if the scenario ignores them. With
 * adminAccess it is a counter that never runs out, on the nodes that have the devices or GPUs. */
bool counted_devices_request(struct counted_devices *all, const struct selection *selection,
                             struct mig_counter *counter, GError **error);

/* The counter for the device that a claim was allocated; NULL if no request selects that device. */
const char *counted_devices_counter_of(const struct counted_devices *all,
                                       const struct value *result);

/* The name of a counter that only this node has, and that never runs out. A pod that asks for it
 * can run nowhere else. */
const char *counted_devices_pin(struct counted_devices *all, uint32_t node);

#endif
