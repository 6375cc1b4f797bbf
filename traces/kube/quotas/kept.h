/* The objects that set quotas. They may come in any file and any order, so they are kept until all
 * files have been read. */
#ifndef TRACES_KUBE_QUOTAS_KEPT_H
#define TRACES_KUBE_QUOTAS_KEPT_H

#include "traces/loader/loader.h"

#define KUEUE_GROUP "kueue.x-k8s.io"
#define KUEUE_KEY(name) KUEUE_GROUP "/" name
#define OBJECT_KEYS "apiVersion", "kind", "metadata", "spec", "status"

enum quota_kind {
    KIND_CLUSTER_QUEUE,
    KIND_LOCAL_QUEUE,
    KIND_FLAVOR,
    KIND_COHORT,
    KIND_WORKLOAD_CLASS,
    KIND_CONFIGURATION,
    KIND_RESOURCE_QUOTA,
    QUOTA_KINDS
};

extern const char *const quota_kind_names[]; /* In that order, and ending with NULL. */

struct quota_object {
    const struct value *object;
    const struct value *spec; /* May be NULL. */
    const char *name;
    const char *space; /* Empty for an object of the whole cluster. */
    bool is_v1beta1;
    const struct value *entry; /* Of `cluster` or `workload`; NULL under `quotas`. */
};

/* `*kept` says if the object was of such a kind. It replaces one of the same name, unless only that
 * one is under `quotas`. */
bool quota_objects_keep(struct loader *loader, const struct value *object, const struct value *list,
                        bool *kept, GError **error);

/* Of struct quota_object, in the order read. */
const GPtrArray *quota_objects(const struct loader *loader, enum quota_kind kind);
const struct quota_object *quota_object_find(const struct loader *loader, enum quota_kind kind,
                                             const char *space, const char *name);

bool quotas_are_off(
    const struct loader *loader); /* The scenario says "quotas: false", or is a fill. */
bool quotas_are_short(const struct loader *loader); /* It has the short form. */

/* These two hold once all files have been read. */
bool quotas_have_queues(const struct loader *loader); /* The short form's, or Kueue's. */
bool quotas_exist(const struct loader *loader);       /* Those, or a ResourceQuota. */

/* For what changes admission and is not modelled. `name` is what to ignore, and the texts are those
 * of loader_refuse_unless_ignored(). The refusal waits for quota_doubts_settle(), since a dump's
 * queues do no harm while no pod goes through them. */
void quota_doubt(struct loader *loader, struct location at, const char *name, const char *problem,
                 const char *effect);
void quota_doubt_field(struct loader *loader, const struct value *field, const char *feature);

/* Doubt each key of the map that is not among `keys`. */
bool quota_doubt_unknown_keys(struct loader *loader, const struct value *map,
                              const char *const *keys, GError **error);

/* `status` admits nothing, so there they are only warnings. */
bool quota_doubts_settle(struct loader *loader, GError **error);
void quota_doubts_drop(struct loader *loader); /* Those so far. */

#endif
