/* The table of kinds, which says by paths where an object of each kind keeps its pods.
 * docs/kinds.md defines its form. */
#ifndef TRACES_KUBE_MANIFESTS_KINDS_H
#define TRACES_KUBE_MANIFESTS_KINDS_H

#include "traces/loader/loader.h"

/* Check the scenario's `kinds`. */
bool kinds_check(const struct loader *loader, GError **error);

/* Make the table from the scenario's entries and the built-in ones, unless that has been done. */
bool kinds_load(struct loader *loader, GError **error);

/* The API group in an apiVersion: empty for the core group, and for NULL. */
struct phrase kube_group(const char *api_version);

/* The entry for a kind, or NULL. With an empty group it is the first of that name. */
const struct value *kinds_find(const struct loader *loader, const char *group, const char *kind);

/* The entries that have a `label`. */
const GPtrArray *kinds_with_label(const struct loader *loader);

struct path_scope {
    const struct value *object; /* Where a path starts if it begins with "$." */
    const struct value *part;   /* Where the others do. */
};

/* The first that exists of one path or a list of them, or NULL. Keys are joined by dots and may
 * have dots of their own, "*" is any key or entry, and "." is the start. A number or a map stands
 * for itself. */
const struct value *path_find(struct path_scope scope, const struct value *paths);

/* `*out` stays as it is if no path exists. */
bool path_count(struct path_scope scope, const struct value *paths, int64_t *out, GError **error);

/* Does any condition hold? PATH must be true, PATH=TEXT have that text, and PATH=* exist. */
bool path_test(struct path_scope scope, const struct value *conditions, bool *holds,
               GError **error);

#endif
