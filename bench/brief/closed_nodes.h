/* How an answer counts the nodes that are out of service today. */
#ifndef BENCH_BRIEF_CLOSED_NODES_H
#define BENCH_BRIEF_CLOSED_NODES_H

#include "bench/report/report.h"

/* A paragraph, if there are any. */
void closed_nodes_describe(const struct scenario *scenario, struct page *page);

#endif
