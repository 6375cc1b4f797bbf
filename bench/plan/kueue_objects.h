/* A split as Kueue objects in YAML, to be applied, and to be read as `quotas: {file: ...}`. */
#ifndef BENCH_PLAN_KUEUE_OBJECTS_H
#define BENCH_PLAN_KUEUE_OBJECTS_H

#include "bench/plan/splits.h"

#define KUEUE_VERSION "kueue.x-k8s.io/v1beta2"
#define CONFIGURATION_COMMENT                                                                      \
    "# kubectl does not take the next object. It belongs in the ConfigMap of Kueue's manager.\n"

/* Every ClusterQueue of the user's with its new quotas, and all else that is under `quotas`. */
bool kueue_objects_amend(const struct splits *splits, const struct split *split, GString *out,
                         GError **error);

/* New objects that do what the short form does. */
bool kueue_objects_make(const struct splits *splits, const struct split *split, const GArray *pods,
                        GString *out, GError **error);

#endif
