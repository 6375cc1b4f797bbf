/* Tables about one run set, for the terminal and the report alike. */
#ifndef BENCH_REPORT_TABLES_H
#define BENCH_REPORT_TABLES_H

#include "bench/study/run_set.h"
#include "plots/pages/page.h"
#include "plots/pages/text_table.h"

#define GPU_P95 GPU_PODS ".pending_seconds.p95"

/* Do pods without GPUs bring the p95 wait notably below that of the others, under some policy? */
bool hides_gpu_waits(const struct run_set *set);

/* The paths of the figures by which policies are compared, the foremost first. NULL-terminated. */
const char *const *headline_figures(const struct run_set *set);

/* "p95 pending time"; the path, if it has no other name. */
struct phrase figure_title(struct figure figure);

/* " for the team research", " for the GPU pods"; empty for a figure of all pods. */
struct phrase phrase_whose(struct figure figure);

const char *cause_path(enum cause cause); /* Of its pending time. */

/* End a heading with a cell for each policy. */
void table_add_policies(struct text_table *table, const struct run_set *set);

/* A row for each policy, with the headline figures and their intervals. */
struct text_table *table_of_estimates(const struct run_set *set);

/* A row for each policy but the reference, and each headline figure. */
struct text_table *table_of_differences(const struct run_set *set);

/* A sentence on the pods that did not start, under the policy with most of them; or NULL if all
 * did. Free it with g_free(). */
char *unstarted_pods(const struct run_set *set);

/* A mean over the seeds, with "+" if pods that are still pending make it a lower bound. */
struct phrase phrase_wait(const struct run_set *set, guint policy, struct figure figure);

/* The p95 wait of a team, size or resource, with the number of its pods that are not served. */
struct phrase phrase_wait_by(const struct run_set *set, guint policy, enum breakdown breakdown,
                             const char *key);

/* At most `most` of the `*all` keys, in their order. */
GPtrArray *keys_that_fare_worst(const struct run_set *set, guint policy, enum breakdown breakdown,
                                guint most, guint *all);

/* Do pods take another time than their duration? */
bool pods_change_speed(const struct run_set *set, guint policy);
bool any_pods_change_speed(const struct run_set *set);

struct phrase comparison_plot(struct figure figure); /* The name of its plot by policy. */

/* Add a table of waits by team, or by resource, if there are at least two. Of many, only the worst
 * are shown. */
void breakdown_describe(const struct run_set *set, enum breakdown breakdown, struct page *page);

#endif
