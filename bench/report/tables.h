/* Tables about one point, for the terminal and the report alike. */
#ifndef BENCH_REPORT_TABLES_H
#define BENCH_REPORT_TABLES_H

#include "bench/point.h"
#include "plots/text_table.h"

/* The paths of the figures by which policies are compared, the foremost first. NULL-terminated. */
const char *const *headline_figures(const struct point *point);

/* "p95 pending time"; the path, if it has no other name. */
struct phrase figure_title(struct figure figure);

/* A row for each policy, with the headline figures and their intervals. */
struct text_table *table_of_estimates(const struct point *point);

/* A row for each policy but the first, and each headline figure. */
struct text_table *table_of_differences(const struct point *point);

/* A sentence on the pods that did not start, under the policy with most of them; or NULL if all
 * did. Free it with g_free(). */
char *unstarted_pods(const struct point *point);

#endif
