/* PodDisruptionBudgets, into the loader's `budgets` and the shapes of the pods that they cover. */
#ifndef TRACES_KUBE_OBJECTS_BUDGETS_H
#define TRACES_KUBE_OBJECTS_BUDGETS_H

#include "traces/loader/loader.h"

/* A later budget replaces one of the same name and namespace. */
bool budgets_keep(struct loader *loader, const char *space, const char *name,
                  const struct value *object, GError **error);

/* Once the pods of all files have been made, and their labels noted. */
void budgets_apply(struct loader *loader);

#endif
