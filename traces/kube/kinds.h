/* The table of kinds: where an object of each keeps its pods. docs/kinds.md defines its form. */
#ifndef TRACES_KUBE_KINDS_H
#define TRACES_KUBE_KINDS_H

#include "traces/loader.h"

/* Check the scenario's `kinds`. */
bool kinds_check(const struct loader *loader, GError **error);

/* Make the table from the scenario's entries and the built-in ones, unless that has been done. */
bool kinds_load(struct loader *loader, GError **error);

/* The API group in an apiVersion: empty for the core group, and for NULL. */
struct phrase kube_group(const char *api_version);

/* The entry for a kind, or NULL. With an empty group it is the first of that name. */
const struct value *kinds_find(const struct loader *loader, const char *group, const char *kind);

#endif
