/* The table of teams and their quotas, for the terminal and the report alike. */
#ifndef BENCH_REPORT_QUOTA_TABLE_H
#define BENCH_REPORT_QUOTA_TABLE_H

#include "bench/study/run_set.h"
#include "plots/pages/page.h"

/* Under the first policy. It adds nothing if no team has a quota. */
void quotas_describe(const struct run_set *set, struct page *page);

#endif
