/* All that one command found: the points that it ran, and what a report needs besides. */
#ifndef BENCH_STUDY_H
#define BENCH_STUDY_H

#include "bench/point.h"
#include "sim/run/timeline.h"

/* The lists of texts own them. */
struct study {
    struct arena *arena;
    const char *name;
    GPtrArray *points;
    GPtrArray *warnings;
    const GPtrArray *intakes; /* The loader's, or NULL. */
    bool is_synthetic;

    const struct point *focus; /* The point that the report looks at closely. */
    GArray *timelines;         /* Of its first seed, by policy; empty for a fill. */
    const char *command;
    GPtrArray *assumptions;
    GPtrArray *inputs; /* As sha256sum prints them. */
};

struct study *study_create(const char *name);
void study_destroy(struct study *study); /* Accepts NULL. */

/* Begin with a scenario's name, histories and warnings. It must outlive the study. */
struct study *study_of(const struct scenario *scenario);

/* Warn if the seeds cannot speak of the workload. */
void warn_of_fixed_workload(const struct scenario *scenario, unsigned seeds, GPtrArray *warnings);

/* Set the assumptions and timelines, from a point with all policies and the scenario that it ran.
 */
bool study_focus(struct study *study, const struct point *point, const struct scenario *scenario,
                 struct workers *workers, GError **error);

/* Add the files that a scenario read, unless they are there. */
bool study_add_inputs(struct study *study, const struct scenario *scenario, GError **error);

/* The result document. `more` may add members to it. Free the text with g_free(). */
char *study_json(const struct study *study, void (*more)(yajl_gen json, const void *data),
                 const void *data);

/* The member `pending_seconds`, as means over the seeds. */
void json_pending_means(yajl_gen json, const struct point *point, guint policy);

/* Tidy tables, with a row for each run, each run and key of a breakdown, and each policy and
 * figure. */
char *study_runs_csv(const struct study *study);
char *study_breakdown_csv(const struct study *study, enum breakdown breakdown);
char *study_summary_csv(const struct study *study);

typedef struct study Study;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_destroy)

#endif
