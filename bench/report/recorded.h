/* The waits that a history recorded, against those of its replay. */
#ifndef BENCH_REPORT_RECORDED_H
#define BENCH_REPORT_RECORDED_H

#include "bench/point.h"
#include "plots/page.h"

/* The position of the policy to hold against the record: kube-default, or else the first. */
guint policy_of_record(const struct scenario *scenario);

/* How far the gap lets one trust the model on this cluster; NULL if no wait was recorded. `point`
 * is of the scenario as it stands. Free the text with g_free(). */
char *trust_in_model(const struct scenario *scenario, const struct point *point);

/* A section with both kinds of waits and that verdict, if any wait was recorded. */
void recorded_describe(const struct scenario *scenario, const struct point *point,
                       struct page *page);

#endif
