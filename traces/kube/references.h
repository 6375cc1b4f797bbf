/* Settles what pods refer to by name: priority classes, DRA claims and extended resources. */
#ifndef TRACES_KUBE_REFERENCES_H
#define TRACES_KUBE_REFERENCES_H

#include "traces/loader/loader.h"

/* A shape's `claims` has a line per claim: the kube_key()s of the objects that could describe it,
 * separated by tabs, the best first. Call this once, when all files have been read and the pods
 * have their times. */
bool references_resolve(struct loader *loader, const struct pod_list *lists, size_t count,
                        GError **error);

#endif
