/* Finds the parts of an object by the paths of the table of kinds, and makes changed copies. */
#ifndef TRACES_KUBE_PATHS_H
#define TRACES_KUBE_PATHS_H

#include "traces/input/value.h"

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

/* A copy of a map, or of none, with `child` under keys that are separated by spaces. These copies
 * share with their originals all that they do not change. */
const struct value *value_with(struct arena *arena, const struct value *map, const char *keys,
                               const struct value *child);

/* `base` with `over` laid on it: maps are merged, and anything else is replaced. */
const struct value *value_overlay(struct arena *arena, const struct value *base,
                                  const struct value *over);

/* Append a value that may be in another list or map already. */
void value_share(struct arena *arena, struct value *parent, const struct value *child);

/* The entries of two lists, of which either may be NULL. */
const struct value *value_joined(struct arena *arena, const struct value *first,
                                 const struct value *second);

#endif
