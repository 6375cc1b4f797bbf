/* One entry of the scenario's `workload`: a file, inline pods or a generator. */
#ifndef TRACES_WORKLOAD_SOURCE_H
#define TRACES_WORKLOAD_SOURCE_H

#include "traces/history/trace.h"
#include "traces/synthetic/generator.h"

/* What an entry says of all its pods. */
struct entry_defaults {
    const struct mig_model *as_mig;
    struct lifecycle life;
    struct speed_traits speed;
    bool is_history;
    bool is_state; /* Of a history's kind of file. */
    bool states_split;
    const char *space; /* These three are for the pods that have none. */
    const char *team;
    const char *queue;
};

struct source {
    const struct value *entry; /* Only while the workload is read. */
    struct location at;
    unsigned position; /* In the workload, from 0. */
    GArray *pods;      /* NULL for a generator. */
    struct generator *generator;
    unsigned stream;
    struct trace trace; /* Of a file. */
    bool was_kept;      /* Its file was not read again; see kept_files.h. */
    struct entry_defaults defaults;
    bool names_collide;
    bool is_trace; /* As in struct pod_list. */
    double speedup;
    int64_t offset_ms;
    int64_t start_ms; /* When its trace begins, on the clock of the run. */
};

/* `source->entry` must be the loader's. A generator takes the random stream `source->stream`. */
bool source_read(struct loader *loader, struct source *source, GError **error);

/* Once every entry has been read, since a later file may add to the pods of an earlier one.
 * `gang_names` may be NULL. */
bool source_finish(struct loader *loader, struct source *source, GHashTable *gang_names,
                   GError **error);

#endif
