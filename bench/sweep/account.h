/* What a sweep found, for people. */
#ifndef BENCH_SWEEP_ACCOUNT_H
#define BENCH_SWEEP_ACCOUNT_H

#include "bench/report/report.h"

/* The finding, and a table of the points. */
void sweep_describe(const struct study *study, struct page *page);

/* Curves along each axis, through the focus. */
void sweep_draw(struct report *report);

#endif
