/* A study: the run sets of one command, with its warnings and all else that a report needs. */
#ifndef BENCH_STUDY_STUDY_H
#define BENCH_STUDY_STUDY_H

#include "bench/study/run_set.h"
#include "sim/run/timeline.h"

/* The study owns its run sets and the texts in its lists. */
struct study {
    struct arena *arena;
    const char *name;
    GPtrArray *sets;
    GPtrArray *warnings;
    const GPtrArray *intakes; /* The loader's, or NULL. */
    bool is_synthetic;

    const struct run_set *detailed; /* The run set that the report shows in detail. */
    GArray *timelines;              /* Of its first seed, by policy; empty for a fill. */
    const char *command;
    GPtrArray *assumptions;
    GPtrArray *inputs; /* As sha256sum prints them. */
};

struct study *study_create(const char *name);
void study_destroy(struct study *study); /* Accepts NULL. */

/* Begin with a scenario's name, histories and warnings. It must outlive the study. */
struct study *study_of(const struct scenario *scenario);

/* The same with one run set, and the warnings about its runs. */
struct study *study_replay(const struct run_spec *spec, GError **error);

/* Warn if every seed replays the same pods, since the intervals then look too narrow. */
void warn_of_fixed_workload(const struct scenario *scenario, unsigned seeds, GPtrArray *warnings);

/* Choose the run set that the report shows in detail, and work out its assumptions and timelines.
 * `set` must have all policies of `scenario`. */
bool study_show_in_detail(struct study *study, const struct run_set *set,
                          const struct scenario *scenario, struct workers *workers, GError **error);

/* Add the hash of each file that a scenario read, once. */
bool add_input_hashes(GPtrArray *inputs, const struct scenario *scenario, GError **error);

/* An empty list that the arena owns, and that owns its items. */
GPtrArray *arena_list(struct arena *arena, GDestroyNotify free_item);

typedef struct study Study;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_destroy)

#endif
