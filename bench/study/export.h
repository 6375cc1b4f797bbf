/* A study's results as JSON and CSV. Free each text with g_free(). */
#ifndef BENCH_STUDY_EXPORT_H
#define BENCH_STUDY_EXPORT_H

#include "bench/study/study.h"

/* The result document. `more`, unless it is NULL, adds members to it. */
char *study_json(const struct study *study, void (*more)(yajl_gen json, const void *data),
                 const void *data);

/* The member `pending_seconds`, as means over the seeds. */
void json_pending_means(yajl_gen json, const struct run_set *set, guint policy);

/* These have a row for each run; for each run and resource, team or size; and for each policy and
 * figure. Each setting is a column. */
char *study_runs_csv(const struct study *study);
char *study_breakdown_csv(const struct study *study, enum breakdown breakdown);
char *study_summary_csv(const struct study *study);

#endif
