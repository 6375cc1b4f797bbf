/* Finds an object's pods by the table of kinds, as sets of pods that share a template. */
#ifndef TRACES_KUBE_MANIFESTS_POD_SETS_H
#define TRACES_KUBE_MANIFESTS_POD_SETS_H

#include "traces/kube/manifests/owners.h"

/* The part of an object that makes some pods, or that holds another object which does. */
struct pod_origin {
    const char *kind;
    const char *name;
    const struct value *object;
    const struct value *part;
    const char *role;
    uint32_t copy; /* Of the object that it holds. */
    bool repeats;  /* A schedule makes the object again and again. */
    const struct pod_origin *outer;
};

struct pod_set {
    const struct pod_origin *origin;
    uint32_t object_serial; /* It tells the manifest from every other that makes pods. */
    const char *name;
    const char *kind; /* Of `controller`, if that is one of Kubernetes' own; or else empty. */
    const struct value *controller; /* The object itself, or one within it. */
    const struct value *template;
    const struct value *cron; /* The spec of the CronJob that repeats it, or NULL. */
    enum controller recreated_by;
    bool spread; /* kube-scheduler takes its pods for replicas of each other. */
    int64_t replicas;
    int64_t per_replica; /* The pods in each replica that the object states. */
    int64_t completions; /* Or -1. */
    int64_t needed; /* How many count toward the gang's minimum, unless the object states one. */
    int64_t deadline_ms;
    const char *gang;
    int64_t gang_minimum;
};

/* Append to an array of struct pod_set. `*suspended` says if the object is suspended or has ended.
 * The sets point into `scratch`. */
bool pod_sets_find(struct loader *loader, const struct manifest *manifest, struct arena *scratch,
                   GArray *sets, bool *suspended, GError **error);

#endif
