/* What a run set's nodes cost, as a table: in all, by group and by team. */
#ifndef BENCH_REPORT_COST_TABLE_H
#define BENCH_REPORT_COST_TABLE_H

#include "bench/study/run_set.h"
#include "plots/pages/page.h"

/* Nothing if the cost is unknown. */
void cost_describe(const struct run_set *set, struct page *page);

/* The mean over the seeds, without the currency; "-" if it is unknown. */
struct phrase phrase_cost(const struct run_set *set, guint policy, const char *path);

/* A heading: "USD per month", or "cost per month" without a currency. */
struct phrase cost_heading(const struct run_set *set, const char *rest);

#endif
