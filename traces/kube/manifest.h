/* An object of a workload's file that may make pods, kept until all files have been read. */
#ifndef TRACES_KUBE_MANIFEST_H
#define TRACES_KUBE_MANIFEST_H

#include "traces/pods/intake.h"
#include "traces/pods/pod.h"

struct workload_file {
    GArray *pods;
    const struct value *entry;
    struct location at;
    struct intake *intake; /* NULL unless the file has recorded pods. */
    bool as_state;
    int64_t start_ms;    /* When its manifests arrive: with its first recorded pod. */
    int64_t duration_ms; /* Or RUNS_TO_THE_END. */
};

struct manifest {
    const struct workload_file *file;
    const struct value *object; /* NULL once it has been deleted. */
    const struct value *rule;   /* Its entry in the table of kinds, or NULL. */
    const char *kind;
    const char *space;
    const char *key;
    /* The rest is set by owners_link(). */
    struct manifest *owner;
    bool owns_controllers; /* Some object below it is of a kind that makes pods. */
    const struct workload_file *recorded_in; /* A file that records pods of it, or NULL. */
};

#endif
