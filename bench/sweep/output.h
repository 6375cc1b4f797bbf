/* What a sweep found, for people. */
#ifndef BENCH_SWEEP_OUTPUT_H
#define BENCH_SWEEP_OUTPUT_H

#include "bench/report/report.h"

/* The conclusion, and a table of the points. */
void sweep_describe(const struct study *study, struct page *page);

/* Curves along each axis, through the point that is shown in detail. */
void sweep_draw(struct report *report);

#endif
