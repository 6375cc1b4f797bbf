/* The account of one history file: what was read, what was skipped and why, and the waits that it
 * recorded. */
#ifndef TRACES_MODEL_INTAKE_H
#define TRACES_MODEL_INTAKE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "traces/input/arena.h"

struct skip_count {
    const char *reason;
    uint64_t count;
};

struct intake {
    struct arena *arena;
    const char *path;
    const char *format; /* NULL if the file turned out to be no history. */
    const char *unit;   /* What `read` counts. */
    uint64_t read;
    uint64_t skipped;
    uint64_t skipped_work; /* Of those, the ones that asked for something and are not ignored. */
    uint64_t pods;
    uint64_t never_scheduled; /* Pods that are replayed, but have no recorded wait to compare. */
    GArray *skips;            /* Of struct skip_count. */
    GArray *waits_ms;         /* Of double. */
    GArray *used_nodes;       /* Of bool, by node: a Kubernetes pod with devices ran there. */
    bool used_other_nodes;    /* One ran on a node that the cluster lacks. */
};

struct intake *intake_create(struct arena *arena, const char *path);
void intake_skip(struct intake *intake, const char *reason);

/* The same for real demand that is not replayed. Job steps, repeated rows and what the scenario
 * ignores are not such demand. */
void intake_skip_work(struct intake *intake, const char *reason);

/* One line for people. Free it with g_free(). */
char *intake_describe(const struct intake *intake);

#endif
