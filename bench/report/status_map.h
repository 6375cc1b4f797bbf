/* The GPUs of a cluster, drawn in HTML. Nodes that look alike share a card. */
#ifndef BENCH_REPORT_STATUS_MAP_H
#define BENCH_REPORT_STATUS_MAP_H

#include "plots/pages/page.h"
#include "sim/status/status.h"

void page_gpu_map(struct page *page, const struct status *status);

#endif
