/* Writes Kubernetes objects as YAML. */
#ifndef TRACES_KUBE_OBJECTS_WRITER_H
#define TRACES_KUBE_OBJECTS_WRITER_H

#include "traces/input/value.h"

/* Append a document that starts with "---". Nulls are left out. A tree does not say which scalars
 * were quoted, so they get their types from where they stand in Kueue's kinds. */
void kube_object_write(const struct value *object, GString *out);

#endif
