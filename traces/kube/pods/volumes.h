/* A pod runs only where its PersistentVolumes can be reached. */
#ifndef TRACES_KUBE_PODS_VOLUMES_H
#define TRACES_KUBE_PODS_VOLUMES_H

#include "traces/loader/loader.h"

/* The names of a pod's claims, for `shape.volumes`; NULL if it has none. `templates` are the
 * volumeClaimTemplates of its StatefulSet, or NULL. */
const char *volumes_read(const struct value *spec, const struct value *templates,
                         struct arena *scratch);

/* Once all files are read, add the node affinity of their volumes to the file's pods. */
bool volumes_resolve(struct loader *loader, GArray *pods, struct location at, GError **error);

#endif
