/* Gives pods their `peers`: their own rules, and what the rules of others can see of them. A pod
 * keeps only the labels that some selector tells it apart by, so that shapes stay few. */
#ifndef TRACES_KUBE_PEERS_SPECS_H
#define TRACES_KUBE_PEERS_SPECS_H

#include "traces/loader/loader.h"

/* For the pods whose labels were noted, once all files have been read. */
void peer_specs_apply(struct loader *loader);

/* After that: could any rule match a pod that has no labels, such as one of a trace? */
bool peer_specs_reach_unlabelled(const struct loader *loader);

/* The spec of such a pod in this namespace, or NULL if it needs none. */
const struct mig_peer_spec *peer_specs_unlabelled(struct loader *loader, const char *space);

/* Last: refuse a namespaceSelector whose outcome depends on a namespace that is in no file. */
bool peer_specs_check_namespaces(struct loader *loader, GError **error);

#endif
