/* Tables of waits by team and by resource, for the terminal and the report alike. */
#ifndef BENCH_REPORT_BY_KEY_H
#define BENCH_REPORT_BY_KEY_H

#include "bench/point.h"
#include "plots/page.h"

/* A mean over the seeds, with "+" if pods that are still pending make it a lower bound. */
struct phrase phrase_wait(const struct point *point, guint policy, struct figure figure);

/* Each adds nothing unless there are several. Of many, those that fare worst are shown. */
void teams_describe(const struct point *point, struct page *page);
void resources_describe(const struct point *point, struct page *page);

#endif
