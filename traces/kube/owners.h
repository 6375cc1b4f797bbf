/* Who owns whom among the objects of all files, so that no pod is counted twice. */
#ifndef TRACES_KUBE_OWNERS_H
#define TRACES_KUBE_OWNERS_H

#include "traces/kube/manifest.h"

/* What identifies an object. `rule` is its entry in the table of kinds, or NULL. Free it with
 * g_free(). */
char *owners_key(const struct value *rule, const char *kind, const char *space, const char *name);

/* Note the controllers of a recorded pod, and that the file has pods of its namespace. */
void owners_note_pod(struct loader *loader, const struct workload_file *file,
                     const struct value *pod);

/* Once all files have been read. */
bool owners_link(struct loader *loader, GError **error);

/* Are its pods among the recorded ones? */
bool manifest_is_recorded(const struct loader *loader, const struct manifest *manifest);

/* Does an object above or below it stand for its pods? */
bool manifest_is_covered(const struct manifest *manifest);

#endif
