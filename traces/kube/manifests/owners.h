/* The objects that may make pods, and who owns whom among them, so that no pod is counted twice. */
#ifndef TRACES_KUBE_MANIFESTS_OWNERS_H
#define TRACES_KUBE_MANIFESTS_OWNERS_H

#include "traces/history/trace.h"

/* A file of YAML or JSON under `workload`. */
struct workload_file {
    struct trace *trace;
    GArray *pods;
    const struct value *entry;
    struct location at;
    struct intake *intake; /* NULL unless the file has recorded pods or Kueue's workloads. */
    bool has_pods;
    bool has_series;
    bool as_state;
    int64_t start_ms;    /* When its manifests arrive: with its first recorded pod. */
    int64_t duration_ms; /* Or RUNS_TO_THE_END. */
};

/* An object that may make pods, kept until all files have been read. */
struct manifest {
    const struct workload_file *file;
    const struct value *object; /* NULL once it has been deleted. */
    const struct value *rule;   /* Its entry in the table of kinds, or NULL. */
    const char *kind;
    const char *space;
    const char *key;
    bool repeats_name; /* An earlier one has the same key. */
    bool is_queued;    /* Its pods, if any, come from recorded/queued_jobs.h. */
    /* The rest is set by owners_link(). */
    struct manifest *owner;
    bool owns_controllers; /* Some object below it is of a kind that makes pods. */
    const struct workload_file *recorded_in; /* A file that records pods of it, or NULL. */
};

/* Keep a copy of the object. False if it is only a later state of one that was kept before. */
bool owners_keep(struct loader *loader, const struct workload_file *file, const struct value *rule,
                 const char *kind, const struct value *object, bool deleted);
const GPtrArray *owners_manifests(const struct loader *loader); /* In the order read. */

/* The manifest with this key, unless it has been deleted; or NULL. */
struct manifest *owners_find(const struct loader *loader, const char *key);

/* The key of the object's controller, and then the keys of the owners above it that the object's
 * labels name. A dump often lacks the objects in between. A key begins with "KIND.GROUP ". */
GPtrArray *owner_keys(const struct loader *loader, const struct value *object, const char *space);

/* Note the controllers of a recorded pod, and that the file has pods of its namespace. Returns its
 * owner_keys(), which last as the loader does, or NULL if it has none. */
const GPtrArray *owners_note_pod(struct loader *loader, const struct workload_file *file,
                                 const struct value *pod);

/* Find each manifest's owner, once all files have been read. */
bool owners_link(struct loader *loader, GError **error);

/* Are its pods among the recorded ones? */
bool manifest_is_recorded(const struct loader *loader, const struct manifest *manifest);

/* Does an owner of it, or an object that it owns, make its pods already? */
bool manifest_is_covered(const struct manifest *manifest);

#endif
